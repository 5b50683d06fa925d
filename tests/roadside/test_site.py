from datetime import UTC, datetime

import pytest

from roadside.errors import UserError
from roadside.site import load_site

NODE = '[[nodes]]\nid = "n1"\nposition_m = 5\n'


def site_of(tmp_path, text, encoding="utf-8"):
    (tmp_path / "site.toml").write_text(text, encoding)
    return load_site(tmp_path / "site.toml")


def test_paths_are_relative_to_the_file_as_notepad_saves_it(tmp_path):
    text = f'id = "a"\n{NODE}microphone = {{ file = "n1.wav" }}\n'.replace("\n", "\r\n")
    site = site_of(tmp_path, text, "utf-8-sig")
    assert site.state_dir == tmp_path / "state"
    assert site.node("n1").microphone.file == tmp_path / "n1.wav"


def test_a_moved_node_keeps_its_old_place_for_old_times(tmp_path):
    former = "formerly = [{ until = 2027-06-01T00:00:00Z, position_m = 2 }]"
    node = site_of(tmp_path, f'id = "a"\n{NODE}{former}').node("n1")
    assert [node.place_at(datetime(2027, m, 2, tzinfo=UTC)).position_m for m in (5, 6)] == [2, 5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NODE, "id: is missing"),
        (f'id = "a/#"\n{NODE}', "id: must be a short name"),
        (f'id = "a"\n{NODE}{NODE}', "2 nodes have the id 'n1'"),
        (f'id = "a"\n{NODE}[[nodes]]\nid = "n2"', "'n2' has no position_m"),
        (f'id = "a"\n{NODE}microphone = {{ channel = 1 }}', "exactly one of"),
        (f'id = "a"\n{NODE}microphone = {{ file = "a", pair_m = 30 }}', "pair_m: .* 1"),
        (f'id = "a"\n{NODE}microphone = {{ file = "a", lanes_m = [4, 7] }}', "only with pair_m"),
        (f'id = "a"\n{NODE}geophone = {{ file = "a", pair_m = 0.3 }}', "takes no pair_m"),
        (
            f'id = "a"\n{NODE}microphone = {{ file = "a", pair_m = 0.3 }}\n'
            'geophone = { file = "a", channel = 2 }',
            "channel 2 belongs to the pair",
        ),
        (f'id = "a"\ntime_zone = "Mars/Olympus"\n{NODE}', "time_zone"),
        (f'version = 2\nid = "a"\nnovelty = 1\n{NODE}', "Upgrade passby"),
        ("id = a", "not valid TOML"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=rf"site\.toml: .*{cause}"):
        site_of(tmp_path, text)
