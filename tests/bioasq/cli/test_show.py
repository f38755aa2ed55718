import json

from tests.bioasq.corpus.samples import index_files, make_article, make_xml


def test_show(cli, workspace):
    index_files(
        workspace,
        make_xml(make_article(1, "Fever.", abstract="<AbstractText> β&#xa0;2</AbstractText>")),
    )
    command = ("-C", workspace.root, "show")
    assert cli(*command, "https://pubmed.ncbi.nlm.nih.gov/1/").stdout == "1\nFever.\n\n β\xa02\n"
    document = json.loads(cli(*command, 1, "--json").stdout)
    assert document == {"id": "1", "title": "Fever.", "abstract": " β\xa02"}
    missing_result = cli(*command, 2)
    assert missing_result.exit_code == 1
    assert "no document '2'" in missing_result.stderr
