/* Who shares which memory: the tables of --sharing, and a picture of one line's bytes. */
"use strict";

const sharedLines = lazy(() => rowsOf("sharing_lines"));
const usesOfLines = lazy(() => groupBy(rowsOf("sharing_fields"), row => row.paddr));

/** In pixels. */
const USER_HEIGHT = 24;

/** A line is known by its physical address, since processes may have one virtual address. */
function chosenSharedLine() {
	const physical = countParam("sharing.line", -1);

	return sharedLines().find(row => row.paddr === physical) || sharedLines()[0];
}

/** @param {Row} use of a field */
function userOf(use) {
	return `core ${use.cpu}, ${use.task}`;
}

/**
 * @param {Row} use of a field
 * @returns {Tip}
 */
function describeUse(use) {
	const counts = ["offset", "bytes", "reads", "writes", "handovers", "coherencemisses", "cycles"];

	return {
		title: String(use.field),
		lines: [["by", userOf(use)], ...counts.map(name => [name, formatCount(use[name])])],
	};
}

/**
 * A row for each user of the line, with a box for each field from its first byte that was used.
 * @param {number} width
 * @returns {Picture}
 */
function sharedLinePicture(width) {
	const uses = usesOfLines().get(chosenSharedLine().paddr) || [];
	const users = [...groupBy(uses, userOf)].sort(([a], [b]) => collator.compare(a, b));
	const bytes = Math.max(Number(run.dcache_line || 32), ...uses.map(use => Number(use.offset) + Number(use.bytes)));
	const left = width < NARROW_CHART ? 110 : 220;
	/** @type {(row: number, offset: number, size: number) => Box} */
	const boxOf = (row, offset, size) => ({
		x: left + offset * (width - left) / bytes, y: LABEL_HEIGHT + row * USER_HEIGHT,
		width: size * (width - left) / bytes - 1, height: USER_HEIGHT - 2,
	});
	const rows = users.map(([, own], row) => own.map(use =>
		({ use, box: boxOf(row, Number(use.offset), Number(use.bytes)), describe: () => describeUse(use) })));

	return {
		...spotRows(rows),
		height: LABEL_HEIGHT + users.length * USER_HEIGHT,
		paint(pen) {
			for (let offset = 0; offset < bytes; offset += bytes / 8)
				paintLabel(pen, { x: boxOf(0, offset, 0).x - 4, y: 0, width, height: LABEL_HEIGHT },
					`+${offset}`, themeValue("muted"));
			users.forEach(([user], row) => {
				paintLabel(pen, { ...boxOf(row, 0, 0), x: -4, width: left }, user, themeValue("text"));
				paintBox(pen, boxOf(row, 0, bytes), themeValue("hover"));
			});
			for (const { use, box } of rows.flat()) {
				paintBox(pen, box, themeValue(use.writes ? "writes" : "reads"));
				paintLabel(pen, box, String(use.field), themeValue("panel"));
			}
		},
	};
}

/**
 * @param {string} name
 * @returns {TableData}
 */
function sharingData(name) {
	const data = storedData(name);
	/** @type {Record<string, Column["render"]>} */
	const renderers = {
		sharing: row => html("span", { class: row.sharing === "false" ? "danger" : "" }, String(row.sharing)),
		cacheline: row =>
			link({ view: "sharing", "sharing.line": formatAddress(row.paddr) }, formatAddress(row.cacheline)),
	};

	return {
		...data,
		columns: data.columns.filter(column => run.translated || column.name !== "paddr")
			.map(column => ({ ...column, render: renderers[column.name] || column.render })),
	};
}

function sharedLineCard() {
	const chart = new Chart({
		id: "shared-line", label: "Who uses which bytes of the line", picture: sharedLinePicture,
		numbers: () => ({ ...sharingData("sharing_fields"), rows: usesOfLines().get(chosenSharedLine().paddr) || [] }),
	});

	return chart.card("Who uses which bytes", [wholeRunMark(), live(() => {
		const { cacheline, sharing } = chosenSharedLine();

		return [html("strong", { id: "verdict", class: sharing === "false" ? "danger" : "" },
			`${formatAddress(cacheline)}: ${sharing ? `${sharing} sharing` : "only read"}`)];
	})], html("div", { class: "legend" }, legendEntry("writes", "written"), legendEntry("reads", "only read"),
		muted("A box starts at the field's first byte that was used, and is as wide as all those together.")));
}

/** For the summary, where cores wait for each other's writes. */
function sharingLeaders() {
	const data = lazy(() =>
		pickColumns(sharingData("sharing_lines"), ["cacheline", "object", "sharing", "handovers", "cycles"]));

	return sharedLines().some(row => row.cycles) ? [card("Lines that cores share at most cost",
		[wholeRunMark(), link({ view: "sharing" }, "All sharing")],
		...dataTable({ id: "top-sharing", data, few: 4, withoutShares: true }))] : [];
}

function sharingView() {
	/** @type {(title: string, part: string, legend: string) => Child[]} */
	const partCard = (title, part, legend) => storedCard(title, `sharing_${part}`,
		{ legend, option: `--sharing=${part}`, data: () => sharingData(`sharing_${part}`) });

	return [
		...sharedLines().length ? [sharedLineCard()] : [],
		...partCard("Lines that several cores or tasks use", "lines",
			"A line changes hands when one uses it after another wrote to it: falsely, if they use different bytes."),
		...partCard("Objects and heap sites in such lines", "objects", ""),
		...partCard("Pages", "pages", ""),
		...partCard("Tasks on each core", "tasks", "Times are in cycles."),
	];
}
