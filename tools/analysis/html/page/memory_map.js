/* The board's memories and devices, what the image puts in them, and what was touched. */
"use strict";

/** In pixels. */
const [REGION_LABEL_HEIGHT, SECTIONS_HEIGHT, STRIP_HEIGHT, STRIP_PART] = [18, 24, 12, 4];

const regions = lazy(() => rowsOf("regions").sort((a, b) => Number(a.base) - Number(b.base)));

/**
 * @param {Row} region
 * @param {Cell} address
 */
function regionHolds(region, address) {
	return Number(address) >= Number(region.base) && Number(address) < Number(region.base) + Number(region.size);
}

/** @param {Row} region */
function describeDelays(region) {
	return `read delay ${region.read_delay}${region.kind === "ROM" ? "" : `, write delay ${region.write_delay}`}`;
}

/** @param {Row} region */
function sectionsIn(region) {
	return rowsOf("sections").filter(section => regionHolds(region, section.address))
		.sort((a, b) => Number(a.address) - Number(b.address));
}

/**
 * The memory and, if its sections are a sliver of it, their part as a memory of its own.
 * @param {Row} region
 * @returns {Row[]}
 */
function withEnlargement(region) {
	const sections = sectionsIn(region);
	const first = sections.length ? Number(sections[0].address) : 0;
	const base = Math.max(first - first % (Number(factsOf("heat").group_bytes) || 1), Number(region.base));
	const size = largest(sections.map(section => Number(section.address) + Number(section.size))) - base;

	return size > 0 && size < Number(region.size) / 4 ? [region, { ...region, base, size, isPart: true }] : [region];
}

/**
 * @param {Row} region
 * @param {Box} track
 * @param {number} address
 * @param {number} size
 */
function trackPart(region, track, address, size) {
	const scale = track.width / Number(region.size);

	return { ...track, x: (address - Number(region.base)) * scale, width: Math.max(size * scale, 2) };
}

/**
 * @param {Row} region
 * @param {Box} track
 */
function sectionSpots(region, track) {
	return sectionsIn(region).map((section, i) => ({
		label: String(section.section), colour: seriesColour(i), strength: 1,
		box: trackPart(region, track, Number(section.address), Number(section.size)),
		describe: () => ({
			title: String(section.section),
			lines: [["address", formatAddress(section.address)], ["bytes", formatCount(section.size)]],
		}),
	}));
}

/**
 * @param {Row} region
 * @param {Box} track
 */
function accessSpots(region, track) {
	const grid = heatGrid();
	const base = Number(region.base);
	const step = grid.groupBytes * Math.ceil(Number(region.size) * STRIP_PART / track.width / grid.groupBytes);
	const parts = [...groupBy(
		grid.cells({ left: 0, right: 0, top: 0, bottom: Infinity })
			.filter(cell => regionHolds(region, grid.addresses[cell.y])),
		cell => base + step * Math.floor((grid.addresses[cell.y] - base) / step))].sort(([a], [b]) => a - b);
	const peak = largest(parts.map(([, cells]) => heatOf(cells, ALL_ACCESSES)));

	return parts.map(([address, cells]) => ({
		label: "", colour: "text", strength: 0.15 + 0.85 * Math.log1p(heatOf(cells, ALL_ACCESSES)) / Math.log1p(peak),
		box: trackPart(region, track, address, step),
		describe: () => ({
			title: grid.nameObjects(cells),
			lines: [["address", `${formatAddress(address)} – ${formatAddress(address + step - 1)}`],
				["accesses", formatCount(heatOf(cells, ALL_ACCESSES))]],
			links: [link({ view: "heat", low: formatAddress(address), high: formatAddress(address + step) },
				"Heat map")],
		}),
	}));
}

/**
 * @param {number} width
 * @returns {Picture}
 */
function memoryPicture(width) {
	const memories = regions().filter(region => region.kind !== "device").flatMap(withEnlargement);
	const pitch = REGION_LABEL_HEIGHT + SECTIONS_HEIGHT + (run.translated ? 0 : STRIP_HEIGHT) + 10;
	/** @type {(i: number, y: number, height: number) => Box} */
	const track = (i, y, height) => ({ x: 0, y: i * pitch + y, width, height });
	const rows = memories.flatMap((region, i) => [
		sectionSpots(region, track(i, REGION_LABEL_HEIGHT, SECTIONS_HEIGHT)),
		run.translated ? [] : accessSpots(region, track(i, REGION_LABEL_HEIGHT + SECTIONS_HEIGHT, STRIP_HEIGHT))]);

	return {
		...spotRows(rows),
		height: memories.length * pitch,
		paint(pen) {
			memories.forEach((region, i) => {
				paintLabel(pen, { ...track(i, 0, REGION_LABEL_HEIGHT), x: -4 },
					`${region.region}: ${formatBytes(region.size)} ${region.isPart ? "enlarged" : region.kind} ` +
						`at ${formatAddress(region.base)}`,
					themeValue("text"));
				paintBox(pen, track(i, REGION_LABEL_HEIGHT, pitch - REGION_LABEL_HEIGHT - 10), themeValue("hover"));
			});
			for (const { box, label, colour, strength } of rows.flat()) {
				pen.globalAlpha = strength;
				paintBox(pen, box, themeValue(colour));
				paintLabel(pen, box, label, themeValue("on-series"));
			}
		},
	};
}

function memoryView() {
	const explanation = run.translated
		? "The guest used an MMU, so the heat map's virtual addresses are not drawn on these physical ones."
		: "Each memory has its own scale. Above are the image's sections, and below them how much each part was used.";

	return regions().length ? [
		new Chart({ id: "memory", label: "Memory map", picture: memoryPicture, numbers: () => storedData("sections") })
			.card("Memory map", [], hint(explanation)),
		...costsCard("Accesses by region and section",
			{ id: "places", data: () => placeCosts("region", "section"), sort: "-accesses" },
			{ cube: "place_costs", by: "region,section", legend: "" }),
		tableCard("Memories and devices", { id: "regions", data: () => storedData("regions"), sort: "base" }, [],
			hint("Delays are in cycles.")),
	] : [];
}
