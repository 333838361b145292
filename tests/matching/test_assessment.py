from datetime import timedelta

from charts import TODAY, assessed, patient_from
from msgspec.structs import replace

TWO_COHORTS = """Inclusion Criteria:

* Cohort A: hemoglobin below 9 g/dL
* Cohort B: hemoglobin above 12 g/dL
"""


def test_the_cohort_that_fits_is_named():
    assessment = assessed(TWO_COHORTS, "F50; o: hemoglobin = 14 g/dL")
    assert (assessment.status, assessment.cohort) == ("eligible", "cohort B")


def test_failing_every_cohort_is_ineligible():
    assert assessed(TWO_COHORTS, "F50; o: hemoglobin = 10.5 g/dL").status == "ineligible"


def test_a_washout_is_temporary_and_says_when_it_ends():
    assessment = assessed("Exclusion Criteria:\n* Radiotherapy within 28 days", "F50; p: radiation therapy @10")
    assert (assessment.status, assessment.temporary) == ("ineligible", True)
    assert assessment.judgements[0].turns_on == (TODAY + timedelta(days=19)).toordinal()


def test_a_lasting_fail_beside_a_washout_is_not_temporary():
    criteria = "Exclusion Criteria:\n* Radiotherapy within 28 days\n* Epilepsy"
    assert not assessed(criteria, "F50; p: radiation therapy @10; c: epilepsy").temporary


def test_records_that_failed_to_download_are_not_presumed_absent():
    patient = replace(patient_from("F50"), unavailable=frozenset({"drug"}))
    (judgement,) = assessed("Exclusion Criteria:\n* Current warfarin", patient).judgements
    assert (judgement.verdict, judgement.reason) == ("unknown", "missing")


def test_an_old_order_shows_past_use_but_not_current_use():
    patient = patient_from("F50; m: warfarin @2000")
    patient = replace(patient, events=(replace(patient.events[0], is_order=True),))
    now, ever = assessed("Exclusion Criteria:\n* Current warfarin\n* Any prior warfarin", patient).judgements
    assert (now.verdict, now.reason, ever.verdict) == ("unknown", "stale", "fail")


def test_a_suspected_diagnosis_fails_nobody():
    patient = patient_from("F50; c: epilepsy")
    patient = replace(patient, events=(replace(patient.events[0], certainty="suspected"),))
    assert assessed("Exclusion Criteria:\n* Epilepsy", patient).status == "possible"


def test_limits_that_nobody_could_meet_together_fail_nobody():
    criteria = "Inclusion Criteria:\n* Age under 12 years\n* Age over 60 years"
    assert assessed(criteria, "F70").status == "possible"


def test_safety_limits_under_the_wrong_heading_fail_nobody():
    criteria = "Exclusion Criteria:\n* Platelets above 100 x 10^9/L\n* Bilirubin below 2 mg/dL"
    patient = "F50; o: platelets = 250 10^9/L; o: total bilirubin = 0.5 mg/dL"
    assert assessed(criteria, patient).status == "possible"


def test_a_trials_own_abbreviation_wins():
    criteria = "Inclusion Criteria:\n* Mitral stenosis (MS)\n\nExclusion Criteria:\n* Prior surgery\n* Severe MS"
    assert assessed(criteria, "F50; c: mitral stenosis; c: severe multiple sclerosis").status != "ineligible"


def test_registered_age_and_sex_are_criteria():
    assessment = assessed("", "M17", sex="female", minimum_age="18 Years", maximum_age="N/A")
    assert [judgement.verdict for judgement in assessment.judgements] == ["fail", "fail"]


def test_a_detail_cites_its_source():
    (judgement,) = assessed("Exclusion Criteria:\n* Epilepsy or gout", "F50; c: epilepsy @400").judgements
    assert (judgement.detail(), judgement.sources()) == ("epilepsy since 2025-04-27", ["Entry/0"])


def test_each_entry_of_a_term_that_the_vocabulary_lacks_counts_whatever_their_order():
    entries = ["m: zorblatinib @20-5", "m: zorblatinib @900-800"]
    criteria = "Exclusion Criteria:\n* Treatment with zorblatinib within 28 days"
    statuses = [assessed(criteria, "; ".join(["F50", *order])).status for order in (entries, entries[::-1])]
    assert statuses[0] == statuses[1] != "eligible"


def test_an_entry_whose_concept_has_left_the_vocabulary_is_judged():
    patient = patient_from("F50; a: penicillin")
    patient = replace(patient, events=(replace(patient.events[0], concepts=("no-longer-a-concept",)),))
    assert assessed("Exclusion Criteria:\n* Allergy to the study drug", patient).status != "ineligible"
