// Under the road: which nodes are faulty, and why. Those with the same fault share a line.
import { el, show } from "../dom.js";
import { MARKS, nodeHealth } from "../health.js";
import { site } from "../hub.js";
import { onStatus } from "../status.js";

const MOST_NAMED = 8;
const list = document.getElementById("road").appendChild(el("ul", { id: "faults" }));

function named(ids) {
  if (ids.length === site.nodes.length && ids.length > 1) return "Every node";
  const rest = ids.length - MOST_NAMED;
  return ids.slice(0, MOST_NAMED).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

onStatus((status, reachable) => {
  const nodes = site.nodes.map(({ id }) => nodeHealth(id, status, reachable));
  const lines = new Map();
  for (const { id, level, faults } of ["bad", "warn"].flatMap((l) => nodes.filter((n) => n.level === l))) {
    for (const fault of faults) {
      const key = level + fault.name + fault.detail.replace(/[-+\d.]+/g, ""); // figures may differ
      if (!lines.has(key)) lines.set(key, { ...fault, level, ids: [] });
      const line = lines.get(key);
      line.differs ||= line.detail !== fault.detail;
      line.ids.push(id);
    }
  }
  show(list, [...lines.values()].map(({ level, ids, name, detail, differs }) =>
    el("li", { class: level },
      el("b", {}, MARKS[level]),
      el("p", {}, el("strong", {}, `${named(ids)}: ${name}`), " – ", differs && `for ${ids[0]}, `, detail))));
});
