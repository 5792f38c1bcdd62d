/* The list of views, and the frame around them. The address's fragment names the view. */
"use strict";

/** @type {{id: string, title: string, build: (argument: string) => Child[]}[]} */
const VIEWS = [
	{ id: "summary", title: "Summary", build: summaryView },
	{ id: "heat", title: "Heat map", build: () => heatCard("max(320px, 100vh - 260px)") },
	{ id: "memory", title: "Memory map", build: memoryView },
	{ id: "flame", title: "Flame graph", build: flameView },
	{ id: "functions", title: "Functions", build: () => tableCard("Functions", "functions", "cycles") },
	{ id: "lines", title: "Lines", build: () => tableCard("Source lines", "lines", "cycles") },
	{ id: "source", title: "Source", build: sourceView },
	{ id: "objects", title: "Objects", build: () => tableCard("Objects", "objects", "accesses") },
	{
		id: "tasks", title: "Tasks and stacks",
		build: () => [...tableCard("Tasks", "tasks", "cycles"), ...tableCard("Stacks", "stacks")],
	},
	{ id: "heap", title: "Heap", build: () => tableCard("Heap blocks by allocation site", "heap") },
	{
		id: "interrupts", title: "Interrupts",
		build: () => [...tableCard("Interrupts", "interrupts"), ...tableCard("Latencies", "latencies"),
			...tableCard("Longest time masked", "masked")],
	},
	{ id: "caches", title: "Caches", build: cachesView },
];

/**
 * What the view lacks or leaves out. A note without a view is for all.
 * @param {string} id
 */
function notices(id) {
	return rowsOf("notes").filter(note => note.view === null || note.view === id)
		.map(note => html("p", { class: "notice" }, String(note.text)));
}

function showView() {
	const [id, argument] = location.hash.slice(1).split("/");
	const view = VIEWS.find(each => each.id === id) || VIEWS[0];
	const content = view.build(argument || "");

	hideTooltip();
	elementById("views").replaceChildren(...VIEWS.map(each =>
		html("a", { href: `#${each.id}`, ...each === view && { "aria-current": "page" } }, each.title)));
	elementById("view").replaceChildren(...notices(view.id),
		...content.length ? content : [card(view.title, [], muted("This recording has nothing to show here."))]);
}

/** @param {boolean} dark */
function setTheme(dark) {
	document.documentElement.dataset.theme = dark ? "dark" : "light";
	showView();
}

function describeMachine() {
	const megahertz = Number((1e6 / Number(run.clock_period_ps)).toPrecision(6));

	return [
		...run.timing ? [`${run.timing} timing`, `${megahertz} MHz`] : [],
		...run.icache_bytes ? [`${formatBytes(run.icache_bytes)} I-cache`] : [],
		...run.dcache_bytes ? [`${formatBytes(run.dcache_bytes)} D-cache`] : [],
	].join(" · ");
}

function start() {
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");

	document.title = `${run.program} – Orrery report`;
	elementById("title").textContent = String(run.program);
	elementById("subtitle").textContent = describeMachine();
	elementById("theme").addEventListener("click",
		() => setTheme(document.documentElement.dataset.theme !== "dark"));
	prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
	addEventListener("hashchange", showView);
	setTheme(prefersDark.matches);
}

start();
