/* How other caches would have fared, and the working set. */
"use strict";

/**
 * @param {Row} row
 * @returns {Point}
 */
function missRatePoint(row) {
	return {
		x: Math.log2(Number(row.size)),
		y: Number(row.miss_rate),
		marked: Boolean(row.recorded),
		tip: {
			title: `${formatBytes(row.size)}, ${row.ways}-way, ${row.line}-byte lines`,
			lines: [["miss rate", formatShare(row.miss_rate, 1, 3)], ["misses", formatCount(row.misses)],
				["accesses", formatCount(row.accesses)]],
		},
	};
}

/** @param {Row[]} rows of one cache and line size */
function missRateChart(rows) {
	const series = [...groupBy(rows, row => Number(row.ways))].sort(([a], [b]) => a - b)
		.map(([ways, own]) => ({
			name: `${ways}-way`,
			points: own.map(missRatePoint).sort((a, b) => a.x - b.x),
		}));
	const ticks = [...new Set(rows.map(row => Math.log2(Number(row.size))))];

	return lineChart(series, { ticks, label: x => formatBytes(2 ** x) },
		y => `${Number((100 * y).toPrecision(3))}%`, true);
}

/**
 * @param {string} title
 * @param {string} cache
 */
function missRateCard(title, cache) {
	const rows = rowsOf("miss_rates").filter(row => row.cache === cache && row.accesses);
	const byLine = groupBy(rows, row => `${row.line} B lines`);
	const recorded = rows.find(row => row.recorded);
	const plot = html("div", { id: cache });
	/** @param {string} label */
	const show = label => plot.replaceChildren(...missRateChart(byLine.get(label) || []));

	if (!rows.length)
		return [];

	const initial = `${(recorded || rows[0]).line} B lines`;

	show(initial);
	return [card(title, [choices([...byLine.keys()], show, initial)], plot,
		hint(recorded ? `The ring marks the recorded cache: ${missRatePoint(recorded).tip.title}.`
			: "None of these is the recorded machine's."))];
}

function workingSetCard() {
	const rows = rowsOf("working_set");
	const series = ["code", "data"].map(name => ({
		name,
		points: rows.map(row => ({
			x: Number(row.interval),
			y: Number(row[`${name}_bytes`]) / 1024,
			tip: { title: formatTime(row.interval), lines: [[name, formatBytes(row[`${name}_bytes`])]] },
		})),
	}));
	const ticks = timeTicks(0, largest(rows.map(row => Number(row.interval))), 7);

	return rows.length > 1 ? [card("Working set over time", [],
		...lineChart(series, { ticks, label: formatTime }, y => formatBytes(1024 * y), false))] : [];
}

function cachesView() {
	if (!tables.miss_rates)
		return [];
	return [
		html("div", { class: "columns pairs" }, ...missRateCard("I-cache miss rate by size", "icache"),
			...missRateCard("D-cache miss rate by size", "dcache"), ...workingSetCard(),
			...tableCard("Which objects evict each other", "evictions", "evictions")),
	];
}
