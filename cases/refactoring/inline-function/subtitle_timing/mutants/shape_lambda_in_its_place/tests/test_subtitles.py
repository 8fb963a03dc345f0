from subtitles import Cue, make_readable, to_subrip


def test_a_brief_cue_stays_up_for_a_second():
    assert make_readable([Cue(0, 300, "Hi.")], 60_000) == [Cue(0, 1000, "Hi.")]


def test_a_cue_stops_short_of_the_next():
    first, _ = make_readable([Cue(0, 300, "Hi."), Cue(700, 2000, "Hello.")], 60_000)
    assert first.end == 620


def test_cues_are_numbered_from_one():
    assert to_subrip([Cue(0, 61_005, "Hi.")]) == "1\n00:00:00,000 --> 00:01:01,005\nHi.\n"
