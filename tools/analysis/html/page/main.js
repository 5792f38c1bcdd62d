/* The list of views, and the frame around them. */
"use strict";

/** @type {{id: string, title: string, build: () => Child[], needs?: string}[]} `needs` names a table. */
const VIEWS = [
	{ id: "summary", title: "Summary", build: summaryView },
	{ id: "compare", title: "Compare", build: compareView, needs: "baseline" },
	{ id: "timeline", title: "Timeline", build: timelineView },
	{ id: "heat", title: "Heat map", build: () => heatCard(false) },
	{ id: "flame", title: "Flame graph", build: flameView },
	{ id: "functions", title: "Functions", build: functionsView },
	{ id: "lines", title: "Lines", build: linesView },
	{ id: "source", title: "Source", build: sourceView },
	{ id: "objects", title: "Objects", build: objectsView },
	{ id: "tasks", title: "Tasks and stacks", build: tasksView },
	{ id: "interrupts", title: "Interrupts", build: interruptsView },
	{ id: "heap", title: "Heap", build: heapView },
	{ id: "memory", title: "Memory map", build: memoryView },
	{ id: "hierarchy", title: "Hierarchy", build: hierarchyView },
	{ id: "sharing", title: "Sharing", build: sharingView, needs: "sharing_lines" },
	{ id: "caches", title: "Caches", build: cachesView },
];

const offeredViews = VIEWS.filter(view => !view.needs || tables[view.needs]);
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function isDark() {
	return choiceParam("theme", ["light", "dark"], prefersDark.matches ? "dark" : "light") === "dark";
}

/**
 * What the view lacks or leaves out. A note without a view is for all.
 * @param {string} id
 */
function notices(id) {
	const notes = rowsOf("notes").filter(note => note.view === null || note.view === id);

	return notes.length
		? [html("div", { class: "notice" }, ...notes.map(note => html("div", {}, String(note.text))))] : [];
}

function showView() {
	const view = offeredViews.find(each => each.id === param("view")) || VIEWS[0];
	const content = view.build();
	const tabs = offeredViews.map(each => fill(link({ view: each.id }, each.title),
		{ id: `view:${each.id}`, ...each === view && { "aria-current": "page" } }, []));
	const nav = elementById("views");
	const tab = tabs[offeredViews.indexOf(view)];

	hideTooltip();
	nav.replaceChildren(...tabs);
	nav.scrollLeft = tab.offsetLeft - (nav.clientWidth - tab.offsetWidth) / 2;
	elementById("view").replaceChildren(...actors.length ? [scopeBar()] : [], ...notices(view.id),
		...content.length ? content : [card(view.title, [], muted("This recording has nothing to show here."))]);
}

/** @param {Row} machine */
function describeClock(machine) {
	return `${Number((1e6 / Number(machine.clock_period_ps)).toPrecision(6))} MHz`;
}

function describeTiming() {
	return run.timing === "off" ? "timing off" : `${run.timing} timing`;
}

function machineFacts() {
	const cores = actorValues("cpu").length;

	return [
		...cores > 1 ? [`${cores} cores`] : [],
		...run.timing ? [describeTiming(), describeClock(run)] : [],
		...[...CACHE_TITLES].filter(([cache]) => run[`${cache}_bytes`])
			.map(([cache, title]) => `${formatBytes(run[`${cache}_bytes`])} ${title}`),
	];
}

function start() {
	const root = document.documentElement;
	const themeWatcher = watch(root, () => {
		root.dataset.theme = isDark() ? "dark" : "light";
	});
	const viewWatcher = watch(root, showView);

	document.title = `${run.program} – Orrery report`;
	elementById("title").textContent = String(run.program);
	fill(elementById("subtitle"), {}, machineFacts().flatMap((fact, i) => [i ? " · " : "", html("span", {}, fact)]));
	elementById("theme").addEventListener("click", () => setState({ theme: isDark() ? "light" : "dark" }));
	prefersDark.addEventListener("change", () => [themeWatcher, viewWatcher].forEach(runWatcher));
}

// A script that stops halfway would otherwise leave old numbers under a new selection.
addEventListener("error", event => {
	elementById("fault").textContent = `This page has failed, and may show wrong numbers: ${event.message}`;
	elementById("fault").hidden = false;
});

start();
