from subtitles import Cue, make_readable


def ends(cues, film_end):
    return [cue.end for cue in make_readable(cues, film_end)]


def test_no_cues_is_no_work():
    assert make_readable([], 1000) == []


def test_the_last_cue_stops_with_the_film():
    assert ends([Cue(0, 100, "Run!"), Cue(5000, 5100, "Where?")], 5400) == [1000, 5400]


def test_a_lone_cue_may_run_to_the_very_end():
    assert make_readable([Cue(0, 100, "Fin")], end=900) == [Cue(0, 900, "Fin")]


def test_long_text_gets_time_for_each_character():
    cues = [Cue(0, 100, "x" * 17), Cue(5000, 5100, "x" * 16), Cue(9000, 9100, "x" * 50)]
    assert ends(cues, 60_000) == [1020, 6000, 12_000]


def test_a_cue_is_never_shortened():
    assert ends([Cue(0, 3000, "Wait"), Cue(2000, 9000, "No")], 8000) == [3000, 9000]


def test_only_the_last_cue_is_limited_by_the_film():
    assert ends([Cue(0, 100, "A"), Cue(5000, 5100, "B")], 500) == [1000, 5100]


def test_cues_are_changed_in_place_and_the_given_list_keeps_its_order():
    late, early = Cue(500, 600, "B"), Cue(0, 100, "A")
    given = [late, early]
    ordered = make_readable(given, 60_000)
    assert ordered[0] is early
    assert given == [Cue(500, 1500, "B"), Cue(0, 420, "A")]
