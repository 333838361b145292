from trialmatch.cli import main

SAID = "Registry: 1 trial, 1 open; imported "


def test_screening_and_the_workspace_say_how_old_the_registry_is(site, kim, capsys):
    out = site.folder / "by-command"
    assert main(["screen", str(site.export()), "--out", str(out), "--registry", str(site.registry)]) == 0
    assert SAID in capsys.readouterr().err
    for page in (kim.open("/"), kim.open("/trials/T1"), kim.review("MRN-701")):
        assert SAID in page.text
