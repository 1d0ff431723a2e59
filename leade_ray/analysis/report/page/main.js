// Filters, links, and the choice of a finding.

const LINK = "#type=";
const linkTo = (type) => LINK + encodeURIComponent(type.name).replaceAll("%2F", "/");

function hasEveryWord(text, query) {
  return query.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));
}

function filterRequirements({ target }) {
  for (const row of byId("matrix").tBodies[0].rows) {
    row.hidden = !hasEveryWord([...row.cells].map((cell) => cell.textContent).join(" "), target.value);
  }
}

function commandRow(command) {
  const text = element("pre", {}, command);
  const copy = () => {
    getSelection().selectAllChildren(text); // where there is no clipboard, as over plain HTTP, it is ready for Ctrl-C
    navigator.clipboard?.writeText(command).catch(() => {});
  };
  return element("div", { className: "bar" }, text, element("button", { onclick: copy }, "Copy"));
}

class Findings {
  constructor(data, roads) {
    this.data = data;
    this.names = new Map(Object.entries(data.names));
    this.player = new Player(roads);
    this.overview = new Overview(data, roads, (type) => (location.hash = linkTo(type)));
    this.links = new Map(data.types.map((type) => [type, this.#link(type)]));
    byId("types").append(...[...this.links.values()].map((link) => element("li", {}, link)));
    for (const kind of new Set(data.types.map(kindOf))) byId("kind-filter").add(new Option(spaced(kind), kind));
    for (const label of [...new Set(data.types.flatMap((type) => type.requirements))].sort()) {
      byId("source-filter").add(new Option(this.#titled(label), label));
    }
    for (const name of ["type", "kind", "source"]) byId(`${name}-filter`).oninput = () => this.filter();
    for (const link of document.querySelectorAll("[data-requirement]")) {
      link.onclick = () => {
        byId("type-filter").value = byId("kind-filter").value = "";
        byId("source-filter").value = link.dataset.requirement;
        this.filter();
      };
    }
    addEventListener("hashchange", () => this.followLink());
  }

  async followLink() {
    const linked = this.data.types.find((type) => linkTo(type) === location.hash);
    if (linked || !this.chosen) await this.choose(linked ?? this.data.types[0]);
    if (linked) byId("findings").scrollIntoView();
  }

  filter() {
    const [words, kind, source] = ["type", "kind", "source"].map((name) => byId(`${name}-filter`).value);
    const shown = this.data.types.filter((type) => {
      const text = [type.sentence, type.name, type.reason, type.module, ...type.requirements].join(" ");
      const isShown = hasEveryWord(text, words) && (!kind || kind === kindOf(type))
        && (!source || type.requirements.includes(source));
      this.links.get(type).parentNode.hidden = !isShown;
      return isShown;
    });
    byId("type-count").textContent = `${figure(shown.length)} of ${figure(this.data.type_count)} types`;
    this.overview.show(shown);
    if (shown.length && !shown.includes(this.chosen)) this.choose(shown[0]);
  }

  async choose(type) {
    this.links.get(this.chosen)?.removeAttribute("aria-current");
    this.chosen = type;
    const link = this.links.get(type), list = byId("types");
    link.setAttribute("aria-current", "true");
    list.scrollTop = clamp(list.scrollTop, link.offsetTop + link.offsetHeight - list.clientHeight, link.offsetTop);
    this.overview.choose(type);
    const [clip, notes] = await Promise.all([unpack(`clip-${type.best_id}`), unpack(`notes-${type.best_id}`)]);
    if (type !== this.chosen) return; // a later choice overtook this one
    this.#describe(type);
    this.player.load(clip, notes);
  }

  #describe(type) {
    byId("sentence").textContent = type.sentence;
    byId("reason").replaceChildren(element("b", {}, "Why it is the ego’s fault: "), type.reason);
    byId("module").hidden = !type.module;
    byId("module").replaceChildren(element("b", {}, "Module: "), type.module ?? "");
    const count = type.count === 1 ? "the only one" : `the best example of ${figure(type.count)}`;
    const link = element("a", { href: linkTo(type), title: "A link to this type" }, type.name);
    byId("facts").replaceChildren(`Scenario ${type.best_id}, ${count} · `, link);
    byId("commands").replaceChildren(...type.commands.map(commandRow));
    byId("sources").textContent = type.requirements.map((label) => this.#titled(label)).join("\n") || "No requirement";
  }

  #titled(label) {
    return this.names.has(label) ? `${label}: ${this.names.get(label)}` : label;
  }

  #link(type) {
    const count = element("b", { title: "Scenarios" }, figure(type.count));
    return element("a", { href: linkTo(type) }, dot(colourOf(kindOf(type))), type.sentence, count);
  }
}

byId("requirement-filter").oninput = filterRequirements;
if (byId("finding")) {
  const findings = new Findings(await unpack("overview"), readRoads(await unpack("roads")));
  await findings.followLink();
  findings.filter();
}
document.body.dataset.ready = "";
