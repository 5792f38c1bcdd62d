/*
 * The scope is the part of the run that the reader has selected: a stretch of cycles, and a task,
 * handler or core. The tables named *_costs, and `heat`, are cubes: they have a row for each
 * interval, actor and key, and a view adds up the rows that are in the scope.
 */
"use strict";

/** @typedef {{from: number, to: number}} Stretch In cycles, without `to`. */

/** The keys of the state that choose actors. They are also keys of mprofiler --where. */
const ACTOR_KEYS = ["task", "handler", "cpu"];
const WHOLE_RUN = { from: null, to: null, task: null, handler: null, cpu: null };
const NO_HANDLER = "(none)";

/** A cube's columns before its metrics. */
const [AT_INTERVAL, AT_ACTOR, AT_KEY, AT_METRICS] = [0, 1, 2, 3];

/** @type {Record<string, string>[]} Each is a task, in one handler or none, on one core. */
const actors = rowsOf("actors").map(row =>
	({ task: String(row.task), handler: String(row.handler || NO_HANDLER), cpu: String(row.cpu) }));

/** The last cycle of any core, plus 1. */
const runEnd = largest(rowsOf("slices").map(row => Number(row.start) + Number(row.length))) || 1;

/** @param {string} key of ACTOR_KEYS */
function actorValues(key) {
	return [...new Set(actors.map(actor => actor[key]))].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

function hasCores() {
	return actorValues("cpu").length > 1;
}

/** @param {Record<string, string>} actor */
function isInScope(actor) {
	return ACTOR_KEYS.every(key => !param(key) || param(key) === actor[key]);
}

/** @param {string} cube */
function intervalOf(cube) {
	return Number(factsOf(cube).interval) || 1;
}

/**
 * @param {string} prefix of the keys "from" and "to"
 * @returns {Stretch} within the run, and never empty
 */
function stretchParam(prefix = "") {
	const from = clamp(countParam(`${prefix}from`, 0), 0, runEnd - 1);

	return { from, to: clamp(countParam(`${prefix}to`, runEnd), from + 1, runEnd) };
}

/**
 * @param {Stretch} stretch
 * @returns {Changes}
 */
function stretchChanges({ from, to }, prefix = "") {
	return { [`${prefix}from`]: from > 0 ? from : null, [`${prefix}to`]: to < runEnd ? to : null };
}

/**
 * The whole intervals that hold the stretch.
 * @param {Stretch} stretch
 * @param {number} interval
 */
function widen({ from, to }, interval) {
	return {
		from: Math.floor(from / interval) * interval,
		to: Math.min(Math.ceil(to / interval) * interval, runEnd),
	};
}

/** @param {Stretch} stretch */
function describeStretch({ from, to }) {
	return `cycles ${formatCount(from)} to ${formatCount(to)}`;
}

function isNarrowed() {
	return Object.keys(WHOLE_RUN).filter(key => param(key)).length > 0;
}

/**
 * The cube's rows that are in the scope, which is widened to the cube's intervals.
 * @param {string} cube
 */
function rowsInScope(cube) {
	const rows = /** @type {number[][]} */ ((tables[cube] || { rows: [] }).rows);
	const interval = intervalOf(cube);
	const { from, to } = widen(stretchParam(), interval);
	const passes = actors.map(isInScope);

	return rows.filter(row => passes[row[AT_ACTOR]] !== false &&
		row[AT_INTERVAL] * interval >= from && row[AT_INTERVAL] * interval < to);
}

/** @param {string} cube */
function metricsOf(cube) {
	return (tables[cube] || { columns: [] }).columns.slice(AT_METRICS).map(column => column.name);
}

/**
 * Adds up the scope's rows in groups. Each sum is a row with the cube's metrics.
 * @template K
 * @param {string} cube
 * @param {(row: number[]) => K} groupOf
 * @returns {Map<K, Record<string, number>>}
 */
function sumInScope(cube, groupOf) {
	const metrics = metricsOf(cube);

	return new Map([...groupBy(rowsInScope(cube), groupOf)].map(([group, rows]) =>
		[group, Object.fromEntries(metrics.map((name, i) => [name, sumOf(rows, row => row[AT_METRICS + i])]))]));
}

/** @param {string} cube */
function totalsInScope(cube) {
	return sumInScope(cube, () => 0).get(0) || {};
}

/**
 * The option that has a command count what the page counts of this cube, after a space; or "".
 * @param {string} cube
 * @param {string[]} more terms
 */
function whereOption(cube, ...more) {
	const { from, to } = widen(stretchParam(), intervalOf(cube));
	const terms = [
		...from > 0 ? [`cycle>=${from}`] : [],
		...to < runEnd ? [`cycle<${to}`] : [],
		...ACTOR_KEYS.filter(key => param(key)).map(key => key === "cpu" ? `cpu==${countParam(key, 0)}`
			: `${key}=="${param(key).replace(/["\\]/g, "\\$&")}"`),
		...more,
	];

	return terms.length ? ` --where ${shellWord(terms.join(" && "))}` : "";
}

/**
 * Says so if the cube cannot give exactly the selected stretch.
 * @param {string} cube
 */
function wideningNotice(cube) {
	return live(() => {
		const wanted = stretchParam();
		const shown = widen(wanted, intervalOf(cube));

		return shown.from === wanted.from && shown.to === wanted.to ? [] : [notice(
			`The page has these counts in steps of ${formatCount(intervalOf(cube))} cycles, ` +
			`so this shows ${describeStretch(shown)}.`)];
	});
}

/**
 * @param {"from" | "to"} key
 * @param {string} label
 */
function cycleBox(key, label) {
	const input = html("input", { id: key, inputmode: "numeric", size: formatCount(runEnd).length });
	const show = () => {
		input.value = formatCount(stretchParam()[key]);
	};

	watch(input, show);
	input.addEventListener("change", () => {
		const cycle = Number(input.value.replace(/[,_\s]/g, "") || NaN);

		if (Number.isInteger(cycle))
			setState(stretchChanges({ ...stretchParam(), [key]: cycle }));
		show();
	});
	return html("label", {}, muted(`${label} `), input);
}

function scopeBar() {
	const clear = fill(button("Whole run", () => setState(WHOLE_RUN)), { id: "whole-run" }, []);
	const bar = html("div", { class: "scope", role: "group", "aria-label": "Selection" },
		cycleBox("from", "From cycle"), cycleBox("to", "to"), ...selectBox("task", "Task", actorValues("task")),
		...selectBox("handler", "Handler", actorValues("handler")), ...selectBox("cpu", "Core", actorValues("cpu")),
		clear);

	watch(bar, () => {
		bar.classList.toggle("narrowed", isNarrowed());
		clear.setAttribute("aria-disabled", String(!isNarrowed()));
	});
	return bar;
}

/** Marks a card that the scope does not narrow. */
function wholeRunMark() {
	return live(() => isNarrowed() ? [html("span", { class: "mark" }, "whole run")] : []);
}
