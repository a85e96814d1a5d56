from ratchet._files import overwrite


def test_a_link_is_written_through_and_stays_a_link(tmp_path):
    link = tmp_path / "summary.md"
    link.symlink_to(tmp_path / "real.md")
    overwrite(link, "pass")
    assert link.is_symlink()
    assert (tmp_path / "real.md").read_text() == "pass"
