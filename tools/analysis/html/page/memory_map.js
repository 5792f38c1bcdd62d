/* The board's memories and devices, what the image puts in them, and what was touched. */
"use strict";

/** The strip of accesses under a region has at most this many parts. */
const STRIP_PARTS = 400;

/**
 * @param {Row} region
 * @param {number} address
 * @param {number} size
 * @param {string} style
 */
function trackPart(region, address, size, style) {
	const scale = 100 / Number(region.size);

	return html("div", {
		style: `left: ${(address - Number(region.base)) * scale}%; width: ${size * scale}%; ${style}`,
	});
}

/**
 * @param {Row} region
 * @param {number} address
 */
function regionHolds(region, address) {
	return address >= Number(region.base) && address < Number(region.base) + Number(region.size);
}

/** @param {Row} region */
function sectionTrack(region) {
	const sections = rowsOf("sections").filter(section => regionHolds(region, Number(section.address)))
		.sort((a, b) => Number(a.address) - Number(b.address));
	/** @type {(number: number) => string} */
	const colour = number => seriesColour(number % 8);
	const parts = sections.map((section, i) => withTooltip(
		fill(trackPart(region, Number(section.address), Number(section.size), `background: ${colour(i)}`),
			{}, Number(section.size) > Number(region.size) / 25 ? [String(section.section)] : []),
		() => ({
			title: String(section.section),
			lines: [["address", formatAddress(section.address)], ["bytes", formatCount(section.size)]],
		})));

	return {
		track: html("div", { class: "track" }, ...parts),
		legend: html("div", { class: "legend" }, ...sections.map((section, i) =>
			legendEntry(colour(i), `${section.section} `, muted(formatBytes(section.size))))),
	};
}

/** @param {Row} region */
function accessStrip(region) {
	const grid = heatGrid();
	const base = Number(region.base);
	const step = grid.groupBytes * Math.ceil(Number(region.size) / STRIP_PARTS / grid.groupBytes);
	const parts = [...groupBy(grid.cells.filter(cell => regionHolds(region, grid.addresses[cell.y])),
		cell => base + step * Math.floor((grid.addresses[cell.y] - base) / step))]
		.map(([address, cells]) => ({ address, cells, heat: heatOf(cells, ALL_ACCESSES) }));
	const peak = largest(parts.map(part => part.heat));

	return html("div", { class: "track used" }, ...parts.map(({ address, cells, heat }) => withTooltip(
		trackPart(region, address, step,
			`background: var(--text); opacity: ${0.15 + 0.85 * Math.log1p(heat) / Math.log1p(peak)}`),
		() => ({
			title: grid.nameObjects(cells),
			lines: [["address", formatAddress(address)], ["accesses", formatCount(heat)]],
		}))));
}

/** @param {Row} region */
function regionPicture(region) {
	const last = Number(region.base) + Number(region.size) - 1;
	const { track, legend } = sectionTrack(region);
	const delay = region.kind === "ROM" ? `read delay ${region.read_delay}`
		: `read delay ${region.read_delay}, write delay ${region.write_delay}`;

	return html("div", { class: "region" },
		html("div", { class: "heading" }, html("strong", {}, String(region.region)),
			html("code", {}, `${formatAddress(region.base)} – ${formatAddress(last)}`),
			muted(`${formatBytes(region.size)} ${region.kind}, ${delay}`)),
		...region.kind === "device" ? [] : [track, ...run.translated ? [] : [accessStrip(region)], legend]);
}

function memoryView() {
	const regions = rowsOf("regions").sort((a, b) => Number(a.base) - Number(b.base));
	const explanation = run.translated
		? "The guest used an MMU, so the heat map's virtual addresses are not drawn on these physical ones."
		: "Each memory has its own scale. Above are the image's sections, and below them how much each part was used.";

	return [...regions.length ? [card("Memory map", [], ...regions.map(regionPicture), hint(explanation))] : [],
		...tableCard("Accesses by region and section", "places", "accesses")];
}
