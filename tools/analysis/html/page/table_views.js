/* The views that are only tables. */
"use strict";

function functionsView() {
	return costsCard("Functions", { id: "functions", data: functionCosts, sort: "-cycles" }, {
		cube: "function_costs", by: "function",
		legend: "Only inclusive is with callees, as in profiler. The columns after the misses are cycles, by cause.",
	});
}

function linesView() {
	return costsCard("Source lines", { id: "lines", data: lineCosts, sort: "-cycles" },
		{ cube: "line_costs", by: "line,function", legend: "" });
}

function objectsView() {
	return costsCard("Objects", { id: "objects", data: objectCosts, sort: "-accesses" }, {
		cube: "object_costs", by: "object", only: ["kind!=fetch"],
		legend: "Data accesses only. Cycles are those spent waiting; the last columns are their causes.",
	});
}

/** @param {string} key of ACTOR_KEYS */
function actorCard(key) {
	const title = { task: "Costs by task", handler: "Costs by handler", cpu: "Costs by core" }[key] || key;

	return costsCard(title, { id: `by-${key}`, data: () => actorCosts(key), sort: "-cycles" },
		{ cube: "function_costs", by: key, legend: "A click on a name narrows every view to it." });
}

/** A warning for each stack that outgrew its room. */
function overflowNotices() {
	return rowsOf("stacks").filter(row => Number(row.spare) < 0).map(row => notice(
		`The stack ${row.stack} overflowed by ${formatCount(-Number(row.spare))} bytes` +
		`${row.function ? ` in ${row.function}` : ""}: it has ${formatCount(row.size)}, ` +
		`and needed ${formatCount(row.depth)}.`, "danger"));
}

/** @returns {TableData} */
function stackData() {
	const data = storedData("stacks");
	/** @param {Row} row */
	const render = row => Number(row.spare) >= 0 ? formatCount(row.spare)
		: html("strong", { class: "danger" }, `overflowed by ${formatCount(-Number(row.spare))}`);

	return { ...data, columns: data.columns.map(column => column.name === "spare" ? { ...column, render } : column) };
}

function tasksView() {
	return [
		...overflowNotices(),
		...actorCard("task"),
		...hasCores() ? actorCard("cpu") : [],
		...storedCard("Running and waiting", "tasks", { legend: "Times are in cycles.", option: "--tasks" }),
		...rowsOf("locks").length
			? storedCard("Waits for locks", "locks", { legend: "Times are in cycles.", option: "--tasks" }) : [],
		...storedCard("Stacks", "stacks", {
			legend: "Sizes are in bytes. The function and line are where the stack was deepest.",
			option: "--stacks", data: stackData,
		}),
		...tables.stacks && !tables.sharing_lines && taskLanes().length > 1
			? [hint("For the memory that these tasks share, run ", command("mprofiler --sharing"))] : [],
	];
}

function heapView() {
	return storedCard("Heap blocks by allocation site", "heap", {
		legend: "Lifetimes are in cycles. A leaked block is one that was not freed when the run ended.",
		option: "--heap",
	});
}

function interruptsView() {
	return [
		...storedCard("Interrupts", "interrupts", {
			legend: "Times are in cycles. The function, line and task are those that held off the worst one.",
			option: "--interrupts",
		}),
		...storedCard("Longest time masked", "masked", {
			legend: "The longest stretch for which SR masked each kind of interrupt, whether or not one arrived.",
			option: "--interrupts=masked",
		}),
		...actorValues("handler").length > 1 ? actorCard("handler") : [],
		...storedCard("Latencies", "latencies", { legend: "Latencies are in cycles.", option: "--interrupts" }),
	];
}
