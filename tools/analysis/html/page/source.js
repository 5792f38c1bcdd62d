/* The costliest functions' source lines and instructions, with what each cost. */
"use strict";

/** @typedef {{name: string, label: string, calls: Cell, listing: number}} GuestFunction */

const LISTING_METRICS = ["executions", "cycles", "imisses", "dmisses"];

/** By number. The label is the name, with as much of its image and address as makes it unique. */
const functions = lazy(() => {
	const rows = rowsOf("functions");
	const listings = new Map(rowsOf("listings").map((row, i) => [row.function, i]));
	const namesakes = groupBy(rows, row => row.function);

	return rows.map((row, number) => {
		const alike = namesakes.get(row.function) || [];
		const sharesImage = alike.some(other => other !== row && other.image === row.image);
		const place = sharesImage ? `${row.image}, ${formatAddress(row.address)}` : row.image;

		return {
			name: String(row.function), calls: row.calls,
			label: alike.length > 1 ? `${row.function} (${place})` : String(row.function),
			listing: listings.has(number) ? Number(listings.get(number)) : -1,
		};
	});
});

const functionsByLabel = lazy(() => new Map(functions().map(each => [each.label, each])));
const functionsByName = lazy(() => groupBy(functions(), each => each.name));

/** The lines of each listing. A stored line names its file only if the one before has another. */
const listingLines = lazy(() => {
	/** @type {Cell} */
	let path = "";

	return groupBy(rowsOf("listing_lines").map(row => {
		path = row.file === null ? path : row.file;
		return /** @type {Row} */ ({ ...row, path });
	}), row => Number(row.listing));
});

const listingInstructions = lazy(() => groupBy(rowsOf("listing_instructions"), row => row.id));

/**
 * @param {Row} line of a listing
 * @param {string} place FILE:LINE, where the file may lack folders
 */
function isAt(line, place) {
	return `/${line.path}:${line.line}`.endsWith(`/${place.replace(/^\//, "")}`);
}

/**
 * Where functions share the name, the line tells which is meant.
 * @param {string} name or label
 * @param {Cell} place
 */
function findFunction(name, place) {
	return functionsByLabel().get(name) || (functionsByName().get(name) || []).find(each =>
		(listingLines().get(each.listing) || []).some(line => isAt(line, String(place))));
}

/**
 * @param {string} name
 * @param {Cell} place
 * @param {string} text
 */
function sourceLink(name, place = null, text = name) {
	const found = findFunction(name, place);

	return found ? link({ view: "source", function: found.label, line: place && String(place) || null }, text) : text;
}

/**
 * @param {Cell} place
 * @param {Cell} name
 */
function lineLink(place, name) {
	return name ? sourceLink(String(name), place, String(place)) : String(place);
}

/**
 * @param {Row} row a line or an instruction
 * @param {string} place
 * @param {{metric: string, peak: number}} bar
 */
function listingRow(row, place, bar) {
	const costs = LISTING_METRICS.map(metric =>
		html("td", { class: metric === bar.metric ? "" : "spare" }, row[metric] ? formatCount(row[metric]) : ""));

	drawBar(costs[LISTING_METRICS.indexOf(bar.metric)], Number(row[bar.metric]) / bar.peak);
	return html("tr", {}, ...costs, html("td", { class: "zero" }, place),
		html("td", { class: "code" }, String(row.text || "")));
}

/**
 * A line whose text is not at hand always shows its instructions.
 * @param {Row[]} lines
 * @param {string} metric
 */
function listingRows(lines, metric) {
	const withInstructions = param("source.show") === "with instructions";
	const bar = { metric, peak: largest(lines.map(line => Number(line[metric]))) || 1 };
	const named = lines.filter(line => isAt(line, param("line")));
	const chosen = named.find(line => line.cycles) || named[0];

	return lines.flatMap(line => [
		...line.file === null ? []
			: [html("tr", { class: "file" }, html("td", { colspan: 6 }, String(line.file)))],
		...line.line ? [fill(listingRow(line, String(line.line), bar),
			{ ...line === chosen && { "aria-current": "true" }, ...line[metric] === bar.peak && { class: "peak" } },
			[])] : [],
		...(withInstructions || line.text === null ? listingInstructions().get(line.id) || [] : []).map(row => fill(
			listingRow({ ...row, text: `${formatAddress(row.address).slice(2)}  ${row.text}` }, "", bar),
			{ class: "instruction" }, [])),
	]);
}

/**
 * Scrolls to the chosen line, or else to the costliest, for which the page itself stays still.
 * @param {HTMLElement} scroller
 */
function revealLine(scroller) {
	const chosen = scroller.querySelector("[aria-current]");
	const peak = scroller.querySelector(".peak");

	if (chosen)
		chosen.scrollIntoView({ block: "center" });
	else if (peak instanceof HTMLElement)
		scroller.scrollTop = peak.offsetTop - scroller.clientHeight / 2;
}

/** @param {GuestFunction} shown */
function listingTable(shown) {
	const lines = listingLines().get(shown.listing);
	const metric = choiceParam("source.metric", LISTING_METRICS, "cycles");
	const headings = [...LISTING_METRICS.map(name => html("th", { class: name === metric ? "" : "spare" }, name)),
		html("th", {}, "line"), html("th")];
	const annotate = command(`profiler --annotate ${shellWord(shown.name)}`);

	if (!lines)
		return [notice("The page has no listing of this function."), hint(annotate)];

	const body = fill(html("tbody"), {}, listingRows(lines, metric));
	const scroller = html("div", { class: "scroll", tabindex: 0 },
		html("table", { class: "listing" }, html("thead", {}, html("tr", {}, ...headings)), body));

	requestAnimationFrame(() => revealLine(scroller));
	return [scroller, hint(annotate)];
}

/** @returns {TableData} */
function listedFunctions() {
	return {
		columns: [FUNCTION_COLUMN, { name: "cycles", type: "count" }],
		rows: rowsOf("listings").map(row =>
			({ function: functions()[Number(row.function)].label, cycles: row.cycles })),
	};
}

function sourceView() {
	const data = listedFunctions();
	const [costliest] = [...data.rows].sort((a, b) => Number(b.cycles) - Number(a.cycles));

	return [html("div", { class: "source" },
		tableCard("Functions", { id: "listings", data: () => data, sort: "-cycles" }, []),
		live(() => {
			const shown = findFunction(param("function", costliest ? String(costliest.function) : ""), null);

			return !shown ? [card("Source", [], muted("There is no listing to show."))] : [card(shown.label, [
				wholeRunMark(), choices("source.metric", LISTING_METRICS, "cycles"),
				choices("source.show", ["source", "with instructions"]),
			], live(() => listingTable(shown)))];
		}))];
}
