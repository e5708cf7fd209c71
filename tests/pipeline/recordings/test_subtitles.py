import pytest

from trimodal.features.errors import TrimodalError
from trimodal.pipeline.recordings.subtitles import read_subtitles
from trimodal.pipeline.recordings.utterance import Utterance

SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}<i>Café &amp; tea</i>
for two

2
00:00:02,500 --> 00:00:03,000

3
00:01:03,000 --> 00:01:04,250
1 < 2, in
1999
"""
VTT = """WEBVTT - a meeting

STYLE
::cue { color: red }

later/7-0
01:03.000 --> 01:04.250 align:start
1 &lt; 2, <00:01:03.500><c>in</c> 1999

NOTE a remark

first
00:01.000 --> 00:02.500
<v.loud Ann Lee>Café &amp; tea for two</v>
"""


@pytest.mark.parametrize(
    ("content", "speaker"),
    [
        (SRT.encode(), ""),
        (SRT.replace("\n", "\r\n").encode("utf-16"), ""),
        (VTT.encode("utf-8-sig"), "Ann Lee"),
    ],
)
def test_cues_hold_only_what_was_said(tmp_path, content, speaker):
    (tmp_path / "cues").write_bytes(content)
    assert read_subtitles(tmp_path / "cues") == [
        Utterance(1, 2.5, "Café & tea for two", speaker),
        Utterance(63, 64.25, "1 < 2, in 1999"),
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SRT.replace("00:01:04,250", "soon"), "00:01:03,000 --> soon"),
        (SRT.replace("00:01:04,250", "00:00:04,250"), "cannot be read"),
        ("Just words.", "no cue"),
    ],
)
def test_a_wrong_cue_is_named(tmp_path, content, cause):
    (tmp_path / "cues").write_text(content, encoding="utf-8")
    with pytest.raises(TrimodalError, match=cause):
        read_subtitles(tmp_path / "cues")
