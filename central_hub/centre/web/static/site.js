// One site at the centre: its health, and the hub's own chart and downloads.
import { card, el, show } from "../dom.js";
import { site } from "../hub.js";
import "../panels/counts.js";
import "../panels/downloads.js";
import { onStatus } from "../status.js";
import { whole } from "../words.js";
import * as state from "./state.js";

const VERDICTS = { bad: "Offline", warn: "Needs attention", good: "Healthy" };
const now = card("side", "now", "Now").appendChild(el("div"));
const alerts = card("side", "alerts", "Alerts in the last day").appendChild(el("div", { class: "scrolls" }));
document.getElementById("site").textContent = site.id;

onStatus((answer, reachable, refusal) => {
  if (!reachable) return state.showUnreachable(refusal);
  const [[own], nowMs] = [answer.sites, Date.parse(answer.time)];
  const difference = state.againstUsual(own);
  state.showVerdict(own.level, VERDICTS[own.level]);
  state.showReachable(answer);
  show(now,
    el("p", {}, own.today_count == null ? "Not observed today." : `${whole(own.today_count)} vehicles today`,
      difference && [", ", difference, ` against the usual ${whole(own.usual_count)}`]),
    own.queue_since_s && el("p", {}, el("strong", {}, "Queue or dense traffic "), state.since(own.queue_since_s, nowMs)),
    own.problems.map((problem) => state.problemLine(problem, nowMs)));
  show(alerts, state.alertList(answer.alerts, nowMs, false));
});
