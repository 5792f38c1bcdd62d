/* The costliest functions' source lines and instructions, with what each cost. */
"use strict";

const LISTING_METRICS = ["executions", "cycles", "imisses", "dmisses"];

const listedFunctions = rowsOf("listings");

/**
 * The name, as a link if its source is in the page.
 * @param {string} name
 */
function sourceLink(name) {
	const number = listedFunctions.findIndex(row => row.function === name);

	return number < 0 ? name : html("a", { href: `#source/${number}` }, name);
}

/**
 * @param {Row} row a line or an instruction
 * @param {string} place
 * @param {number} fullBar
 */
function listingRow(row, place, fullBar) {
	const costs = LISTING_METRICS.map(metric => html("td", {}, row[metric] ? formatCount(row[metric]) : ""));

	drawBar(costs[LISTING_METRICS.indexOf("cycles")], Number(row.cycles) / fullBar);
	return html("tr", {}, ...costs, html("td", { class: "zero" }, place),
		html("td", { class: "code" }, String(row.text || "")));
}

/**
 * A line whose text is not at hand always shows its instructions.
 * @param {number} number of the listing
 * @param {boolean} withInstructions
 */
function listingRows(number, withInstructions) {
	const instructions = groupBy(rowsOf("listing_instructions"), row => row.id);
	const lines = rowsOf("listing_lines").filter(row => row.listing === number);
	const fullBar = largest(lines.map(line => Number(line.cycles))) || 1;

	return lines.flatMap(line => [
		...line.file === null ? []
			: [html("tr", { class: "file" }, html("td", { colspan: 6 }, String(line.file)))],
		...line.line ? [listingRow(line, String(line.line), fullBar)] : [],
		...(withInstructions || line.text === null ? instructions.get(line.id) || [] : []).map(row =>
			fill(listingRow(row, formatAddress(row.address), fullBar), { class: "instruction" }, [])),
	]);
}

/** @param {string} argument the number of a listing */
function sourceView(argument) {
	const number = listedFunctions[Number(argument)] ? Number(argument) : 0;
	const body = html("tbody");
	/** @param {string} label */
	const show = label => {
		body.replaceChildren();
		fill(body, {}, listingRows(number, label !== "source"));
	};
	const links = listedFunctions.map((row, i) =>
		html("a", { href: `#source/${i}`, ...i === number && { "aria-current": "true" } },
			html("span", {}, String(row.function)), muted(formatShare(row.cycles, run.cycles))));
	const headings = [...LISTING_METRICS, "line", ""].map(name => html("th", {}, name));

	if (!links.length)
		return [];
	show("source");
	requestAnimationFrame(() => links[number].scrollIntoView({ block: "nearest" }));
	return [html("div", { class: "source" },
		card("Functions", [], html("div", { class: "picker scroll" }, ...links)),
		card(String(listedFunctions[number].function), [choices(["source", "with instructions"], show)],
			html("div", { class: "scroll" },
				html("table", { class: "listing" }, html("thead", {}, html("tr", {}, ...headings)), body))))];
}
