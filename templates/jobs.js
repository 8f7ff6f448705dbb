// Filters and sorts the jobs. The choices are kept in the page's address, so Back, a reload and a bookmark restore them.
const STEP = 500; // Rows are drawn this many at a time. The filters always cover all of them.
const INTERNSHIP = /\bintern(ship)?s?\b|实习|實習/;
const [form, count, more] = ["filters", "count", "more"].map((id) => document.getElementById(id));
const list = document.querySelector("#jobs ol");
const fields = [...form.elements].filter((field) => field.name);
const plain = (text) => text.normalize("NFKC").toLowerCase();
const jobs = [...list.children].map((row) => ({
  row,
  text: plain([row.textContent, row.dataset.spellings, row.dataset.companies, row.dataset.labels].join(" ")),
  labels: plain(row.dataset.labels),
  cities: row.dataset.cities.split("\n"),
  companies: row.dataset.companies.split("\n"),
  pay: Number(row.dataset.pay ?? 0),
  currency: row.dataset.currency,
  remote: "remote" in row.dataset,
  isNew: "new" in row.dataset,
}));
let shown = STEP;

// Reads "40k", "4万", "40000" or "480k/year" as a month's pay. A bare "40" is in thousands. NaN if it is no amount.
function monthlyPay(text) {
  const found = plain(text).replace(/[\s,]/g, "").match(/^(\d+\.?\d*)([k千w万]?)\+?(?:\/(?:(y|yr|year|年)|m|mo|month|月))?$/);
  if (!found) return text.trim() ? NaN : 0;
  const size = { k: 1e3, 千: 1e3, w: 1e4, 万: 1e4 }[found[2]] ?? (found[1] < 1000 ? 1e3 : 1);
  return Math.round(((found[1] * size) / (found[3] ? 12 : 1)) * 100) / 100;
}

function wholeWord(word) {
  if (INTERNSHIP.test(word)) return INTERNSHIP;
  const escaped = word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`${/^[a-z]/.test(word) ? "(?<![a-z])" : ""}${escaped}${/[a-z]$/.test(word) ? "s?(?![a-z+#])" : ""}`);
}

function usualCurrency(some) {
  const counts = new Map();
  for (const { currency } of some) if (currency && currency !== "?") counts.set(currency, (counts.get(currency) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

function show() {
  const wanted = Object.fromEntries(new FormData(form));
  const words = plain(wanted.q).split(/\s+/);
  const unwanted = plain(wanted.without).split(/[\s,;、]+/).filter(Boolean).map(wholeWord);
  let found = jobs.filter(
    (job) =>
      (!wanted.city || job.cities.includes(wanted.city)) &&
      (!wanted.company || job.companies.includes(wanted.company)) &&
      (!wanted.remote || job.remote) &&
      (!wanted.new || job.isNew) &&
      words.every((word) => job.text.includes(word)) &&
      !unwanted.some((word) => word.test(job.labels)),
  );
  const least = monthlyPay(wanted.pay);
  const currency = wanted.currency || usualCurrency(found);
  // Pay that names no currency ("?") is compared too, until the reader chooses one.
  const isComparable = (job) => job.currency && (job.currency === currency || (job.currency === "?" && !wanted.currency));
  if (least || wanted.currency) found = found.filter((job) => isComparable(job) && job.pay >= (least || 0));
  if (wanted.sort === "pay") {
    // Each currency is sorted by itself, and jobs with no pay come last.
    const group = (job) => (!job.currency ? "2" : isComparable(job) ? "0" : `1${job.currency}`);
    found.sort((a, b) => group(a).localeCompare(group(b)) || b.pay - a.pay);
  } else if (wanted.sort === "company") {
    const { compare } = new Intl.Collator(document.documentElement.lang);
    found.sort((a, b) => !a.companies[0] - !b.companies[0] || compare(a.companies[0], b.companies[0]));
  }

  list.replaceChildren(...found.slice(0, shown).map((job) => job.row));
  const notes = [count.dataset.text.replace("#", found.length.toLocaleString("en"))];
  if (least && currency && currency !== "?") notes.push(count.dataset.currency.replace("#", currency));
  if (Number.isNaN(least)) notes.push(count.dataset.badPay);
  count.textContent = notes.join(" · ");
  form.elements.pay.setAttribute("aria-invalid", Number.isNaN(least));
  document.getElementById("no-match").hidden = found.length > 0;
  more.hidden = found.length <= shown;
  more.textContent = more.dataset.text.replace("#", (found.length - shown).toLocaleString("en"));

  const address = new URL(location.href);
  address.search = new URLSearchParams(Object.entries({ ...wanted, shown: shown > STEP && shown }).filter(([, value]) => value));
  history.replaceState(null, "", address);
}

function choose(choices) {
  for (const field of fields) {
    const value = choices.get(field.name) ?? "";
    // A bookmark may name a city or company that has no open job today.
    if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
    if (field.type === "checkbox") field.checked = Boolean(value);
    else field.value = value;
  }
  shown = Math.max(STEP, Number(choices.get("shown")) || 0);
  show();
}

form.addEventListener("input", () => {
  shown = STEP;
  show();
});
form.addEventListener("submit", (event) => event.preventDefault());
more.addEventListener("click", () => {
  shown += STEP;
  show();
});
document.getElementById("clear").addEventListener("click", () => choose(new Map()));
form.hidden = false;
choose(new URLSearchParams(location.search));
