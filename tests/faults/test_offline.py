from tests.faults.processes import NO_NETWORK_CODE, run_command


def test_after_doctor_a_run_with_real_models_needs_no_network(cli, tmp_path, monkeypatch):
    root, batch_options = tmp_path / "demo", ["--batch=3", "--phase=A"]
    assert cli("init", root, "--demo").exit_code == 0
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty hub cache"))
    assert "ok    models" in run_command(root, ["doctor", *batch_options])
    assert run_command(root, ["run", *batch_options], NO_NETWORK_CODE).endswith("best.json\n")
