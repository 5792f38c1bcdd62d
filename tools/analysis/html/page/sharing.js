/* Who shares which memory: the tables of --sharing, and a picture of one line's bytes. */
"use strict";

const sharedLines = lazy(() => rowsOf("sharing_lines"));
const usesOfLines = lazy(() => groupBy(rowsOf("sharing_fields"), row => row.paddr));

/** In pixels. */
const USER_HEIGHT = 24;
const FEW_USERS = 12;

/** Names go before the counts, and long lists after them. */
const SHARING_COLUMN_RANKS = new Map([["cacheline", -2], ["object", -1], ["field", -1],
	["readers", 1], ["writers", 1], ["tasks", 1], ["fields", 1]]);

/** A line is known by its physical address, since processes may have one virtual address. */
function chosenSharedLine() {
	const physical = countParam("sharing.line", -1);

	return sharedLines().find(row => row.paddr === physical) || sharedLines()[0];
}

/**
 * A bare "false" would read as "not shared".
 * @param {Row} row
 */
function describeSharing(row) {
	return row.sharing ? `${row.sharing} sharing` : "only read";
}

/**
 * False sharing costs nothing on one core.
 * @param {Row} row
 */
function sharingClass(row) {
	return row.sharing === "false" && hasCores() ? "danger" : "";
}

/** @param {Row} use of a field */
function userOf(use) {
	return hasCores() ? `core ${use.cpu}, ${use.task}` : String(use.task);
}

/**
 * @param {Row} use of a field
 * @returns {Tip}
 */
function describeUse(use) {
	const counts = ["reads", "writes", "handovers", "coherencemisses", "cycles"];

	return {
		title: String(use.field),
		lines: [["by", userOf(use)], ["bytes read", formatCell(use.read_offsets, "text")],
			["bytes written", formatCell(use.written_offsets, "text")],
			...counts.filter(name => name in use).map(name => [name, formatCount(use[name])])],
	};
}

/**
 * The runs of bytes that were used. Written ones come last, to be drawn on top.
 * @param {Row} use of a field
 */
function byteRuns(use) {
	return ["read_offsets", "written_offsets"].flatMap(name => String(use[name] || "").split(",").filter(Boolean)
		.map(text => {
			const [first, last] = text.split("-").map(Number);

			return { use, offset: first, size: last + 1 - first, colour: name === "read_offsets" ? "reads" : "writes" };
		}));
}

/** Those of the chosen line, each with its uses, busiest first. */
function lineUsers() {
	/** @type {(uses: Row[]) => number} */
	const accesses = uses => sumOf(uses, use => Number(use.reads) + Number(use.writes));

	return [...groupBy(usesOfLines().get(chosenSharedLine().paddr) || [], userOf)]
		.sort(([, a], [, b]) => accesses(b) - accesses(a));
}

/**
 * A row for each user of the line, with the bytes that it used.
 * @param {number} width
 * @returns {Picture}
 */
function sharedLinePicture(width) {
	const users = lineUsers().slice(0, FEW_USERS).sort(([a], [b]) => collator.compare(a, b));
	const runs = users.map(([, uses]) => uses.flatMap(byteRuns));
	const bytes = Math.max(Number(run.dcache_line || 32), ...runs.flat().map(each => each.offset + each.size));
	const left = width < NARROW_CHART ? 110 : 220;
	/** @type {(row: number, offset: number, size: number) => Box} */
	const boxOf = (row, offset, size) => ({
		x: left + offset * (width - left) / bytes, y: LABEL_HEIGHT + row * USER_HEIGHT,
		width: size * (width - left) / bytes - 1, height: USER_HEIGHT - 2,
	});
	const painted = runs.map((own, row) => own.map(each =>
		({ ...each, box: boxOf(row, each.offset, each.size), describe: () => describeUse(each.use) })));
	const rows = painted.map(spots => [...groupBy(spots, spot => spot.offset).values()].map(([spot]) => spot)
		.sort((a, b) => a.offset - b.offset));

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
			for (const { use, box, colour } of painted.flat()) {
				paintBox(pen, box, themeValue(colour));
				paintLabel(pen, box, String(use.field), themeValue("panel"));
			}
		},
	};
}

/** @param {Row} row */
function sharedLineLink(row) {
	const element = link({ view: "sharing", "sharing.line": formatAddress(row.paddr) }, formatAddress(row.cacheline));

	element.addEventListener("click", () => scrollTo(0, 0));
	return element;
}

/**
 * @param {string} name
 * @returns {TableData}
 */
function sharingData(name) {
	const data = storedData(name);
	/** @type {Record<string, Column["render"]>} */
	const renderers = {
		sharing: row => html("span", { class: sharingClass(row) }, describeSharing(row)),
		cacheline: sharedLineLink,
	};
	const rank = (/** @type {Column} */ column) => SHARING_COLUMN_RANKS.get(column.name) || 0;

	return {
		...data,
		columns: data.columns.filter(column => run.translated || column.name !== "paddr")
			.sort((a, b) => rank(a) - rank(b))
			.map(column => ({ ...column, render: renderers[column.name] || column.render })),
	};
}

function sharedLineCard() {
	const chart = new Chart({
		id: "shared-line", label: "Who uses which bytes of the line", picture: sharedLinePicture,
		numbers: () => ({ ...sharingData("sharing_fields"), rows: usesOfLines().get(chosenSharedLine().paddr) || [] }),
	});

	return chart.card("Who uses which bytes", [wholeRunMark(), live(() => {
		const line = chosenSharedLine();

		return [html("strong", { id: "verdict", class: sharingClass(line) },
			`${formatAddress(line.cacheline)}: ${describeSharing(line)}`)];
	})], html("div", { class: "legend" }, legendEntry("writes", "written"), legendEntry("reads", "only read"),
		live(() => lineUsers().length > FEW_USERS
			? [muted(`The ${FEW_USERS} busiest of ${lineUsers().length} users; the numbers have all.`)] : [])));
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
	const sort = sharedLines().some(row => row.cycles) ? "-cycles" : "-handovers";
	/** @type {(title: string, part: string, legend: string) => Child[]} */
	const partCard = (title, part, legend) => storedCard(title, `sharing_${part}`,
		{ legend, sort, option: `--sharing=${part}`, data: () => sharingData(`sharing_${part}`) });

	return [
		...sharedLines().length ? [sharedLineCard()] : [],
		...partCard("Lines that several cores or tasks use", "lines",
			"A line changes hands when one uses it after another wrote to it: falsely, if they use different bytes."),
		...partCard("Objects and heap sites in such lines", "objects", ""),
		...partCard("Pages", "pages", ""),
		...hasCores() ? partCard("Tasks on each core", "tasks", "Times are in cycles.") : [],
	];
}
