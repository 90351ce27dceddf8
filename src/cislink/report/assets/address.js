// The view is kept in the URL after "#", so that a link, Back and reload all work.

const watchers = new Map();
const viewInAddress = () => new URLSearchParams(location.hash.slice(1));
const viewed = (name) => viewInAddress().get(name) ?? "";

function addressWith(changes) {
  const view = viewInAddress();
  for (const [name, value] of Object.entries(changes)) {
    if (value) view.set(name, value);
    else view.delete(name);
  }
  // A bare "#" would scroll to the top.
  return `#${view.toString() || "section="}`;
}

function showChanges() {
  for (const watcher of watchers.values()) {
    const now = JSON.stringify(watcher.names.map(viewed));
    if (now === watcher.shown) continue;
    watcher.shown = now;
    watcher.show();
  }
}

/** Changes the view, as a step that Back undoes. */
function go(changes) {
  location.hash = addressWith(changes);
  showChanges();
}

/** Changes the view without a step in the history, as while typing. */
function adjust(changes) {
  history.replaceState(null, "", addressWith(changes));
  showChanges();
}

/** Calls `show` now and whenever one of these parts of the view changes. It replaces an earlier watcher of the same parts. */
function watch(names, show) {
  watchers.set(names.join(), { names, show, shown: JSON.stringify(names.map(viewed)) });
  return show();
}

const scrollToSection = () => byId(viewed("section"))?.scrollIntoView();

/** Makes a node change the view and scroll to its section when it is clicked. */
function leadingTo(changes, node) {
  node.onclick = (event) => {
    event.preventDefault();
    go(changes);
    scrollToSection();
  };
  return node;
}

function searchLink(words, text = words) {
  const view = { find: words, reach: "", section: "genes" };
  return leadingTo(view, html("a", { href: `#${new URLSearchParams({ find: words, section: "genes" })}` }, text));
}

/** Ties a drop-down list to one part of the view. An unknown value gives the list's default. */
function tieChoice(select, name) {
  const usual = select.value;
  select.onchange = () => go({ [name]: select.value });
  watch([name], () => (select.value = [...select.options].some(({ value }) => value === viewed(name)) ? viewed(name) : usual));
}

window.addEventListener("hashchange", showChanges);
