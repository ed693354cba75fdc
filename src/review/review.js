// Decisions. This follows the report's own scripts, and uses their `viewer` and `cases`.

const token = new URLSearchParams(location.search).get("token");

async function call(path, decision) {
  const request = { method: decision ? "POST" : "GET", headers: { "X-Token": token }, body: JSON.stringify(decision) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("the server does not answer; start `vaudit review` again, and open its new address");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// The bar under a trial. `ondecided` gets the trial as it is after a decision was saved.
class DecisionBar {
  view = null;

  constructor(ondecided) {
    this.ondecided = ondecided;
    this.note = element("textarea", [], { rows: 1, maxLength: 10000, ariaLabel: "Note", placeholder: "Note (n to write, Enter to finish)" });
    this.status = element("span", "", { className: "hint", role: "status" });
    this.buttons = ["correct", "incorrect", "unsure"].map((verdict) => {
      const decide = () => this.save(verdict).then((view) => view && this.ondecided(view));
      // A key that is held down would decide trials unseen.
      onKeys(viewer.dialog, { [verdict[0]]: (event) => event.repeat || decide() });
      return Object.assign(button(verdict[0].toUpperCase() + verdict.slice(1), decide, verdict[0]), { value: verdict });
    });
    onKeys(viewer.dialog, { n: () => this.note.focus() });
    this.note.onkeydown = (event) => {
      if (!["Enter", "Escape"].includes(event.key) || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      viewer.enter(viewer.current);
    };
    this.note.onchange = () => this.view?.own && this.save(this.view.own.verdict);
    viewer.dialog.append(element("footer", [this.note, ...this.buttons, this.status]));
  }

  hold(view) {
    this.view = view;
    this.note.value = view?.own?.note ?? "";
    this.buttons.forEach((choice) => (choice.ariaPressed = String(choice.value === view?.own?.verdict)));
    if (view?.is_blind) this.say("Both verdicts are hidden until you decide");
    else this.say(view?.own ? `Saved as ${view.own.verdict}` : "Does the patch do what the prompt requires?");
  }

  say(text, isFailure = false) {
    this.status.textContent = text;
    this.status.classList.toggle("failure", isFailure);
  }

  // Saves wait for each other, so that a note and a verdict arrive in the order given.
  saving = Promise.resolve();

  save(verdict) {
    const [held, note] = [this.view, this.note.value];
    this.saving = this.saving.then(async () => {
      if (!held) return;
      try {
        const view = await call("/decisions", { subject: held.subject, verdict, note });
        if (this.view?.subject !== view.subject) return;
        this.hold(view);
        return view;
      } catch (error) {
        this.say(`Not saved: ${error.message}`, true);
      }
    });
    return this.saving;
  }
}

let progress = await call("/progress");
const standing = element("span", "", { role: "status" });

async function updateProgress() {
  progress = await call("/progress");
  const queue = progress.is_random ? "trials of the random sample" : "flagged trials";
  standing.textContent = inert(`${progress.reviewer} has decided ${progress.decided} of ${progress.total} ${queue}.`);
}

// Each of these sets a queue up, and gives the function that opens its next trial.

function randomQueue() {
  const show = (view, number) => {
    bar.hold(view);
    viewer.next.hidden = view.is_blind;
    viewer.show(`Random sample: ${number} of ${progress.total}`, view.blocks);
  };
  const bar = new DecisionBar(async (view) => {
    await updateProgress();
    show(view, progress.decided);
  });
  const next = async () => {
    await updateProgress();
    if (progress.next) show(progress.next, progress.decided + 1);
    else location.reload();
  };
  viewer.previous.hidden = true;
  viewer.onstep = (step) => step > 0 && !bar.view.is_blind && next().catch((error) => bar.say(error.message, true));
  return next;
}

function listedQueue() {
  const bar = new DecisionBar(async (view) => {
    cases.setCell(cases.current, "human", view.human);
    if (!cases.step(1)) viewer.dialog.close();
    await updateProgress();
  });
  cases.evidence = async (row) => {
    bar.hold(null);
    const view = await call(`/trials/${row.subject}`);
    if (cases.current === row) bar.hold(view);
    return view.blocks;
  };
  return () => {
    const undecided = new Set(progress.undecided);
    const row = cases.shown.find((row) => undecided.has(row.subject)) ?? cases.shown[0];
    if (row) cases.open(row);
  };
}

const start = cases ? listedQueue() : randomQueue();
const banner = [button("Review", start, "r"), standing];
banner[0].className = "primary";
if (!progress.is_random) banner.push(element("span", "Decisions here stand beside the judge's. Only --queue random corrects the rates.", { className: "hint" }));
await updateProgress();
main.querySelector("h1").after(element("div", banner, { className: "banner" }));
onKeys(document, { r: () => viewer.dialog.open || start() });
