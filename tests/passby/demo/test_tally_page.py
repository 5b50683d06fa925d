import time
from contextlib import closing

from playwright.sync_api import expect

from central_hub.store.database import open_store
from central_hub.store.tallies import read_tallies
from edge_node.classification.model import Model
from edge_node.classification.voting import Voter
from passby.demo.road import EPISODE_S, episode
from passby.demo.site import DemoSite
from testkit.brokers import wait_until
from testkit.pages import chromium, visiting

PHONE_AHEAD_S = 4000
TRAINING_MS = 200_000
# Moves the phone's clock to each tap's time, and taps.
TAP = """(taps) => {
  const now = Date.now;
  for (const [epoch_s, label] of taps) {
    Date.now = () => 1000 * epoch_s;
    document.querySelector(`[aria-label="${label.replace("_", " ")}, forward"]`).click();
  }
  Date.now = now;
}"""


def test_a_phone_teaches_eight_running_nodes(monkeypatch):
    cast, voters, votes = Voter.cast, set(), set()

    def noting(voter, *arguments, **fields):
        voters.add(voter)
        if vote := cast(voter, *arguments, **fields):
            votes.add(vote.id)
        return vote

    monkeypatch.setattr(Voter, "cast", noting)
    with (
        DemoSite(head_start_s=EPISODE_S) as demo,
        closing(open_store(demo.site)) as db,
        chromium() as browser,
        visiting(browser, f"{demo.page_url()}tally", 390, 750, has_touch=True) as page,
    ):
        demo.start_nodes(Model.starter())
        page.add_init_script(f"const now = Date.now; Date.now = () => now() + {PHONE_AHEAD_S}e3")
        page.reload()
        page.get_by_label("bus, forward").tap()
        [tally] = wait_until(lambda: read_tallies(db))
        assert time.time() - 60 < tally.taps[0].time_s < time.time() + 1
        page.get_by_role("button", name="Undo bus").tap()
        page.get_by_role("button", name="Train").tap()
        expect(page.locator("#notices")).to_contain_text("The hub has no tally in use. Tally")

        truth = episode(0).truth
        page.context.set_offline(True)
        phone_start_s = demo.start_epoch_s + PHONE_AHEAD_S
        page.evaluate(TAP, [(phone_start_s + trip.offset_s + 1, trip.label) for trip in truth])
        expect(page.locator("#count")).to_have_text(f"{len(truth)} tallied")
        expect(page.locator("#saved")).to_have_text(f"{len(truth)} kept on this phone")
        assert not read_tallies(db)
        page.context.set_offline(False)
        page.reload()
        expect(page.locator("#tallies")).to_contain_text(
            f"{len(truth)} of {len(truth)} taps matched", timeout=TRAINING_MS
        )
        expect(page.locator("#road")).to_be_visible()

        page.get_by_role("button", name="Train").tap()
        page.get_by_role("button", name="Train").tap()
        taught = page.locator("#nodes li", has_text="took its new model")
        expect(taught).to_have_count(8, timeout=TRAINING_MS)
        expect(page.locator("#lessons")).to_contain_text("in use on 8 nodes")
        expect(page.locator("#next")).to_contain_text("passby verify")
        assert len({voter.model.path for voter in voters}) == len(voters) == 8
        assert all("container_truck" in voter.model.classes for voter in voters)
        before = len(votes)
        wait_until(lambda: len(votes) > before)
        cast_ids = votes.copy()
        wait_until(lambda: cast_ids <= {vote for (vote,) in db.execute("SELECT id FROM votes")})

        page.on("dialog", lambda question: question.accept())
        page.get_by_role("button", name="Roll back").tap()
        expect(page.locator("#notices")).to_contain_text("Rolled back the training of")
        expect(page.locator("#nodes li", has_text="rolled back")).to_have_count(8)
        assert all(voter.model.is_starter for voter in voters)
        expect(page.locator("#lessons .mark")).to_have_count(0)
