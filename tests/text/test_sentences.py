import pytest

from trialmatch.text.sentences import split_sentences

# A bar marks each boundary.
CASES = [
    "Gout is common.| It hurts!| Does it pass?| Yes",
    "Azoles, e.g. Voriconazole, i.e. Strong inhibitors, are barred.",
    "Aspirin vs. Placebo gave 1.5 vs. 2.5 events.| 12 were lost.",
    "No St. John's wort.| Dr. Lee decides.",
    "Infection with E. coli or hepatitis B.| HbA1c is high.| eGFR is low.",
    "No steroids (10 mg is allowed. Creams too) this month.| Consent.",
    "No steroids (10 mg is allowed.| Consent.",
    "Infused over 30 min.| Max. 3 doses.",
    "Is it high?| 2 tests show bilirubin ? 1.5 x ULN.",
    "Either: 1. Gout; 2. Acne",
    "Has gout.|Takes colchicine.",
    "History|\n\nfever and\ncough",
]


@pytest.mark.parametrize("marked", CASES)
def test_boundaries(marked):
    text = marked.replace("|", "")
    assert [text[start:end] for start, end in split_sentences(text)] == [part.strip() for part in marked.split("|")]


def test_white_space_is_no_sentence():
    assert split_sentences(" \n\n ") == []
    assert split_sentences("  Gout.  \n\n") == [(2, 7)]
