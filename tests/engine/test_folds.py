import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold, train_test_split

from cadrisk.folds.schemes import make_scheme, random_scheme
from helpers import cohort_of, configure, patients

NESTED = configure().validation


def scheme_of(table, *overrides):
    return make_scheme(configure(*overrides).validation, cohort_of(table), 42)


def test_the_folds_are_scikit_learns():
    table = patients()
    ours = [split.test.tolist() for split in scheme_of(table, "validation.repeats=null").outer]
    assert ours[:5] == [
        t.tolist() for _, t in StratifiedKFold(5, shuffle=True, random_state=42).split(table, table.cad)
    ]
    repeated = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=42)
    assert ours == [test.tolist() for _, test in repeated.split(table, table.cad)]
    _, test = train_test_split(table.index, test_size=0.2, stratify=table.cad, random_state=42)
    assert scheme_of(table, "validation=holdout").outer[0].test.tolist() == sorted(test)


@given(
    st.integers(0, 1000),
    st.integers(0, 200),
    st.sampled_from(["nested", "holdout"]),
    st.sampled_from([None, 3]),
)
def test_a_patient_is_never_on_both_sides_at_any_level(seed, extra_rows, scheme, inner):
    random = np.random.default_rng(seed)
    patient = random.permutation(np.r_[np.arange(150), random.integers(150, size=extra_rows)])
    y = (random.random(len(patient)) < 0.3).astype(int)
    made = random_scheme(NESTED.model_copy(update={"scheme": scheme, "inner": inner}), y, patient, seed)
    for split in [*made.outer, made.final]:
        assert sorted([*split.train, *split.test]) == list(range(len(y)))
        assert sorted(np.concatenate([test for _, test in split.inner])) == split.train.tolist()
        for train, test in [(split.train, split.test), *split.inner]:
            assert not set(patient[train]) & set(patient[test])
            assert set(train) <= set(split.train)


def test_a_handful_of_identical_rows_move_to_their_twin_and_nobody_else_moves():
    table = patients()
    table.iloc[[150, 151, 152]] = table.iloc[[0, 1, 2]].to_numpy()
    fold, plain = np.zeros((2, len(table)), int)
    for split, (_, test) in zip(
        scheme_of(table).outer,
        StratifiedKFold(5, shuffle=True, random_state=42).split(table, table.cad),
        strict=True,
    ):
        fold[split.test] = plain[test] = split.fold
    plain[[150, 151, 152]] = plain[[0, 1, 2]]
    assert fold.tolist() == plain.tolist()


def test_a_patient_seen_at_two_centres_never_trains_for_themselves():
    table = patients().assign(hospital=["north", "south"] * 100, patient_id=[*range(190), *range(1, 11)])
    for split in scheme_of(table, "validation=by_site").outer:
        assert set(table.hospital[split.test]) == {split.name}
        assert not set(table.patient_id[split.train]) & set(table.patient_id[split.test])
