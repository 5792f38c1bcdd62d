/* How other caches would have fared, and the working set. */
"use strict";

const CACHE_TITLES = new Map([["icache", "I-cache"], ["dcache", "D-cache"], ["l2", "L2 cache"]]);
const CACHE_MEASURES = ["cycles", "misses"];

/** The column that the charts plot. */
function cacheMeasure() {
	return choiceParam("caches.measure", CACHE_MEASURES) === "cycles" ? "change" : "misses";
}

/**
 * @param {Row} row
 * @returns {LinePoint}
 */
function geometryPoint(row) {
	return {
		x: Math.log2(Number(row.size)),
		y: Number(row[cacheMeasure()]),
		isMarked: Boolean(row.recorded),
		describe: () => ({
			title: `${formatBytes(row.size)}, ${row.ways}-way, ${row.line}-byte lines` +
				(row.recorded ? " (recorded)" : ""),
			lines: [["cycles", row.cycles === null ? "uncertain" : formatCount(row.cycles)],
				["change", row.change === null ? "uncertain" : formatChange(row.change)],
				["misses", row.misses === null ? "uncertain" : formatCount(row.misses)],
				...row.miss_rate === null ? [] : [["miss rate", formatShare(row.miss_rate, 1, 3)]]],
		}),
	};
}

/** @type {LineSpec["paintAxis"]} */
function paintSizeAxis(pen, plot, { from, to }) {
	const step = Math.ceil(56 * (to - from) / plot.width);

	pen.textAlign = "center";
	for (let x = Math.ceil(from); x < to; x += step)
		pen.fillText(formatBytes(2 ** x), plot.x + (x - from) / (to - from) * plot.width, plot.y + plot.height + 14);
}

/** @param {number} ways */
function waysColour(ways) {
	return seriesColour(Math.ceil(Math.log2(ways)));
}

/**
 * @param {Row[]} rows
 * @returns {TableData}
 */
function geometryData(rows) {
	const { columns } = storedData("miss_rates");
	/** @type {Record<string, Column["render"]>} */
	const renderers = { size: row => formatBytes(row.size), miss_rate: row => formatShare(row.miss_rate, 1, 3) };

	return { rows, columns: columns.map(column => ({ ...column, render: renderers[column.name] })) };
}

/**
 * @param {string} cache
 * @param {Row[]} rows
 */
function geometryCard(cache, rows) {
	const byLine = groupBy(rows, row => `${row.line} B lines`);
	const lines = [...byLine.keys()].sort(collator.compare);
	const usual = `${(rows.find(row => row.recorded) || rows[0]).line} B lines`;
	const shown = () => byLine.get(choiceParam(`${cache}.line`, lines, usual)) || [];
	const byWays = () => [...groupBy(shown(), row => Number(row.ways))].sort(([a], [b]) => a - b);
	const title = `${CACHE_TITLES.get(cache)} by size`;
	const chart = new Chart({
		id: cache, label: title, numbers: () => geometryData(shown()),
		picture: width => linePicture({
			series: byWays().map(([ways, own]) => ({
				colour: waysColour(ways),
				points: own.filter(row => row[cacheMeasure()] !== null).map(geometryPoint).sort((a, b) => a.x - b.x),
			})),
			paintAxis: paintSizeAxis, withDots: true,
			labelY: y => (y > 0 && cacheMeasure() === "change" ? "+" : "") + formatRoughly(y),
		}, width),
	});

	return chart.card(title, [choices(`${cache}.line`, lines, usual)], live(() => [html("div", { class: "legend" },
		...byWays().map(([ways]) => legendEntry(waysColour(ways), `${ways}-way`)),
		muted(cacheMeasure() === "change" ? "Cycles more or fewer than were recorded." : "Misses."),
		muted(shown().some(row => row.recorded) ? "The ring marks the recorded cache." : ""))]));
}

function workingSetCard() {
	const rows = rowsOf("working_set");
	const kinds = ["code", "data"];
	const series = kinds.map((name, i) => ({
		colour: seriesColour(i),
		points: rows.map(row => ({
			x: Number(row.interval),
			y: Number(row[`${name}_bytes`]) / 1024,
			describe: () => ({
				title: formatTime(row.interval),
				lines: [["cycle", formatCount(row.interval)], [name, `${formatCount(row[`${name}_bytes`])} bytes`]],
			}),
		})),
	}));

	return rows.length < 2 ? [] : [new Chart({
		id: "working-set", label: "Working set over time", numbers: () => storedData("working_set"),
		picture: width => linePicture({
			series, withDots: false, labelY: y => formatBytes(1024 * y),
			paintAxis: (pen, plot, span) => paintTimeAxis(pen, plot, span, false),
		}, width),
	}).card("Working set over time", [wholeRunMark()],
		html("div", { class: "legend" }, ...kinds.map((name, i) => legendEntry(seriesColour(i), name))))];
}

function cachesView() {
	const rows = rowsOf("miss_rates").filter(row => row.accesses !== 0);

	return !tables.miss_rates ? [] : [
		...rows.length ? [html("div", { class: "heading" }, html("h2", {}, "Other caches"),
			wholeRunMark(), choices("caches.measure", CACHE_MEASURES))] : [],
		...tableNotes("miss_rates").map(note => fill(note, {}, ["\n", command("mprofiler --caches")])),
		html("div", { class: "columns" },
			...[...groupBy(rows, row => String(row.cache))].map(([cache, own]) => geometryCard(cache, own))),
		...rows.length ? [tableCard("Predictions", { id: "geometries", data: () => geometryData(rows), sort: "change" },
			[wholeRunMark()], hint("The change is in cycles. ", command("mprofiler --caches rates")))] : [],
		html("div", { class: "columns" }, ...workingSetCard(),
			...storedCard("Which objects evict each other", "evictions",
				{ legend: "", option: "--caches evictions", sort: "-evictions" })),
	];
}
