"""Every kind of file that users bring gives the same result however it was saved, and wherever."""

import json
import re
import unicodedata

import pytest
from fhir_records import bundle, condition, lines, observation, person
from studies import study

from trialmatch.cli import main
from trialmatch.registry.locations import demo_registry
from trialmatch.rulebook import data_path

RECORD = [person(), condition(code={"text": "Sjögren syndrome"}), observation()]
RECORD_XML = """<Bundle xmlns="http://hl7.org/fhir">
<entry><resource><Patient><id value="p"/></Patient></resource></entry>
<entry><resource><Condition><code><text value="Sjögren syndrome"/></code></Condition></resource></entry>
</Bundle>"""
TRIAL = study("OURS-1", criteria="Inclusion Criteria:\n* Sjögren syndrome")
PROTOCOL = "ID: OURS-1\nTitle: Ours\nConditions: Dry eye\n\nInclusion:\n- Sjögren syndrome\n- Creatinine < 90 µmol/L\n"
FACTS = ["facts {file} --format json"]
IMPORT = ["import {file} --registry {scratch} --workers 1", "show ours-1 --registry {scratch} --format csv"]
SCREEN = "screen {cohort} --out {scratch} --registry {demo} --as-of 2026-06-01 --workers 1"
# The file's name and text, the commands, and words that must come of them.
KINDS = [
    ("bundle.json", json.dumps(bundle(*RECORD), indent=1, ensure_ascii=False), FACTS, "D012859"),
    ("export.ndjson", lines(*RECORD).replace(r"\u00f6", "ö"), FACTS, "D012859"),
    ("bundle.xml", RECORD_XML, FACTS, "D012859"),
    ("labs.csv", "mrn,dob,sex,date,test,value,unit\n7,1960-03-15,F,2026-05-20,Creatinine,80,µmol/L\n", FACTS, "µmol/L"),
    ("referral.txt", "A 54-year-old woman.\nDiagnosis:\nSjögren syndrome\n", FACTS, "D012859"),
    ("trial.json", json.dumps(TRIAL, indent=1, ensure_ascii=False), IMPORT, "Sjögren"),
    ("protocol.txt", PROTOCOL, IMPORT, "µmol/L"),
    ("ours.csv", "Title,NCT Number\nSjögren,demo-001\nGout,Demo-010\n", [f"{SCREEN} --trials {{file}}"], "2 trials"),
    ("opted out.txt", "MRN\nd1001\nZoë\n", [f"{SCREEN} --do-not-contact {{file}}"], "Screened 49 "),
]
FORMS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "Windows line ends": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "Windows code page": lambda text: text.encode("cp1252"),
    "separate accents": lambda text: unicodedata.normalize("NFD", text).encode(),
}


@pytest.mark.parametrize(("name", "text", "commands", "words"), KINDS, ids=[kind[0] for kind in KINDS])
def test_a_file_as_people_save_it(name, text, commands, words, tmp_path, capsys):
    def result(folder, content):
        folder.mkdir()
        (folder / name).write_bytes(content)
        places = {"file": folder / name, "scratch": folder / "my work", "demo": demo_registry()}
        for command in commands:
            arguments = [word.format(cohort=data_path("demo/cohort"), **places) for word in command.split()]
            assert main(arguments) == 0, capsys.readouterr().err
        return unicodedata.normalize("NFC", capsys.readouterr().out.replace(str(folder), ""))

    clean = result(tmp_path / "clean", text.encode())
    assert words in clean
    for form, save in FORMS.items():
        # The standards of JSON and XML do not allow it, so there it is refused.
        if not (form == "Windows code page" and re.search(r"\.(nd)?json|\.xml", name)):
            saved = result(tmp_path / f"Zoë's files, {form}", save(text))
            assert saved == clean, form
