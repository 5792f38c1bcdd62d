/* The heat map's card: its picture, and the totals of what is in view. */
"use strict";

/** @returns {TableData} */
function heatNumbers() {
	const grid = heatGrid();
	const cells = grid.cells(grid.area());

	return {
		columns: [{ name: "address", type: "address" }, { name: "objects", type: "text" },
			...HEAT_METRICS.map((name, i) =>
				({ name, type: /** @type {CellType} */ ("count"), total: heatOf(cells, [i]) }))],
		rows: [...groupBy(cells, cell => cell.y)].sort(([a], [b]) => a - b).map(([y, own]) => ({
			address: grid.addresses[y], objects: grid.nameObjects(own),
			...Object.fromEntries(HEAT_METRICS.map((name, i) => [name, heatOf(own, [i])])),
		})),
	};
}

/** @param {boolean} isBrief */
function heatSelection(isBrief) {
	const grid = heatGrid();
	const area = grid.area();
	const cells = grid.cells(area);
	const { low, high } = grid.addressesOf(area);
	const painted = chosenHeatMetrics().map(i => HEAT_METRICS[i]);
	const terms = [...area.top ? [`addr>=${formatAddress(low)}`] : [],
		...area.bottom < grid.addresses.length ? [`addr<${formatAddress(high)}`] : []];
	const busiest = isBrief ? [] : grid.busiestObjects(cells, chosenHeatMetrics()).slice(0, 8);

	return [
		html("div", { class: "legend", id: "extent" }, ...grid.describe(area, cells).map(([label, value]) =>
			painted.includes(label) ? legendEntry(label, muted(label), " ", value)
				: html("span", {}, muted(label), " ", value))),
		...busiest.length ? [html("div", { class: "legend", id: "busiest" }, muted("busiest"),
			...busiest.map(({ name }) => objectLink(name)))] : [],
		...isBrief ? [] : [hint(`Drag to zoom, or click a name. A cell is ${formatBytes(grid.groupBytes)}`,
			actors.length ? ` by ${formatCount(grid.interval)} cycles` : "",
			", and its strength is logarithmic. Dotted lines mark untouched addresses that are folded away. ",
			command(`mprofiler --by ${actors.length ? "object" : "page"}${whereOption("heat", ...terms)}`))],
	];
}

/** @param {boolean} isBrief */
function heatCard(isBrief) {
	if (!metricsOf("heat").length)
		return [];

	const title = actors.length ? "Accesses by address and time" : "Accesses by address";
	const chart = new Chart({
		id: "heat", label: title, numbers: heatNumbers,
		picture: width => new HeatPicture(width, isBrief ? 270 : Math.max(320, innerHeight - 380)),
	});

	return [chart.card(title, [choices("heat.metric", ["all", ...HEAT_METRICS]), chart.zoomButtons()],
		live(() => heatSelection(isBrief)))];
}
