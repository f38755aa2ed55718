from tests.bioasq.corpus.samples import index_files, make_article, make_xml


def test_search(cli, workspace):
    index_files(
        workspace,
        make_xml(
            make_article(1, "Fever."), make_article(2, "Glimmer fever.", entered="2023-05-01")
        ),
    )

    def search(*arguments):
        lines = cli("-C", workspace.root, "search", *arguments).stdout.splitlines()
        return [line.split("\t")[::2] for line in lines]

    assert search("glimmer", "fever") == [["2", "Glimmer fever."], ["1", "Fever."]]
    assert search("glimmer fever", "-n", 1) == [["2", "Glimmer fever."]]
    assert search("glimmer fever", "--edition", 11) == [["1", "Fever."]]
    assert search("cough") == []


def test_a_missing_corpus(cli, workspace):
    result = cli("-C", workspace.root, "search", "fever", "--corpus", "cord")
    assert result.exit_code == 1
    assert "bioasq index SOURCE... --corpus cord" in result.stderr
