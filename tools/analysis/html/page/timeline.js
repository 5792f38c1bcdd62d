/* The timeline: a lane for each core, handler and task. Selecting on it sets the scope (scope.js). */
"use strict";

/** @typedef {{actor: Record<string, string>, start: number, end: number, cycles: number, isSleep: boolean}} Slice */
/** @typedef {{key: string, name: string, label: string, slices: Slice[], cycles: number}} Lane */

/** @typedef {Stretch & {cycles: number, asleep: number, parts: number, longest: Slice}} LaneRun One or more slices. */

/** In pixels. Slices that are narrower than NARROWEST_RUN are drawn together with their neighbours. */
const [LANE_HEIGHT, NARROWEST_RUN, TIME_AXIS_HEIGHT] = [20, 3, 22];
const FEW_TASKS = 20;

/** The prefix of the keys of the stretch that is in view. */
const SPAN = "timeline.";

/** Cores, handlers, then tasks, busiest first. What runs only in handlers gets no lane of a task. */
const allLanes = lazy(() => {
	const slices = rowsOf("slices").map(row => ({
		actor: actors[Number(row.actor)], start: Number(row.start), end: Number(row.start) + Number(row.length),
		cycles: Number(row.cycles), isSleep: Boolean(row.sleep),
	})).sort((a, b) => a.start - b.start);
	/** @type {(key: string) => Lane[]} */
	const lanesBy = key => [...groupBy(slices, slice => slice.actor[key])].map(([name, own]) => ({
		key, name, label: key === "cpu" ? `core ${name}` : name, slices: own, cycles: sumOf(own, slice => slice.cycles),
	})).sort((a, b) => key === "cpu" ? Number(a.name) - Number(b.name) : b.cycles - a.cycles);

	return [...lanesBy("cpu"), ...lanesBy("handler").filter(lane => lane.name !== NO_HANDLER),
		...lanesBy("task").filter(lane => lane.slices.some(slice => slice.actor.handler === NO_HANDLER))];
});

const taskLanes = lazy(() => allLanes().filter(lane => lane.key === "task"));
const taskNumbers = lazy(() => new Map(taskLanes().map((lane, i) => [lane.name, i])));

/**
 * @param {Lane} lane
 * @param {string} task
 */
function runColour(lane, task) {
	const number = taskNumbers().get(task);

	return lane.key === "handler" || number === undefined ? "handler" : seriesColour(number);
}

function shownLanes() {
	const hidden = param("timeline.tasks") === "all tasks" ? [] : taskLanes().slice(FEW_TASKS);

	return allLanes().filter(lane => !hidden.includes(lane) || lane.name === param("task"));
}

/**
 * @param {Lane} lane
 * @param {Stretch} span
 * @param {number} shortest in cycles
 */
function runsInView(lane, span, shortest) {
	/** @type {LaneRun[]} */
	const runs = [];

	for (const slice of lane.slices.filter(each => each.end > span.from && each.start < span.to)) {
		let last = runs[runs.length - 1];

		if (!last || slice.start >= last.from + shortest || slice.end > last.from + 2 * shortest) {
			last = { from: slice.start, to: 0, cycles: 0, asleep: 0, parts: 0, longest: slice };
			runs.push(last);
		}
		last.to = Math.max(last.to, slice.end);
		last.cycles += slice.cycles;
		last.asleep += slice.isSleep ? slice.cycles : 0;
		last.parts++;
		last.longest = slice.cycles > last.longest.cycles ? slice : last.longest;
	}
	return runs;
}

/** @param {Stretch} stretch */
function selectStretch(stretch) {
	return stretchChanges(widen(stretch, intervalOf("function_costs")));
}

/**
 * A link to the timeline around a stretch.
 * @param {number} start
 * @param {number} cycles NaN if it is unknown
 */
function timelineLink(start, cycles) {
	const margin = Math.ceil(Math.max(cycles / 2 || intervalOf("function_costs"), 10));
	const span = { from: start - margin, to: start + (cycles || 0) + margin };

	return link({ view: "timeline", ...stretchChanges(span, SPAN) }, formatCount(start));
}

/**
 * @param {LaneRun} each
 * @param {Lane} lane
 * @returns {Tip}
 */
function describeRun(each, lane) {
	const { actor } = each.longest;
	const who = actor.handler === NO_HANDLER ? actor.task : `${actor.handler} handler`;

	return {
		title: lane.key === "handler" ? who : each.parts > 1 ? lane.label : who,
		lines: [["from cycle", formatCount(each.from)], ["to", formatCount(each.to)],
			["ran", `${formatCount(each.cycles - each.asleep)} cycles, ${formatTime(each.cycles - each.asleep)}`],
			...each.asleep ? [["slept", `${formatCount(each.asleep)} cycles`]] : [],
			...each.parts > 1 && who !== lane.label && lane.key !== "handler" ? [["longest", who]] : []],
		links: [link(selectStretch(each), "Select this time"), link({ task: actor.task }, `Select ${actor.task}`)],
	};
}

/** By task, as --tasks gives them. */
const longestWaits = lazy(() => new Map(rowsOf("tasks").filter(row => row.longest_wait).map(row => {
	const stretch = { from: Number(row.wait_cycle), to: Number(row.wait_cycle) + Number(row.longest_wait) };
	const describe = () => ({
		title: `The longest wait of ${row.task}`,
		lines: [["from cycle", formatCount(stretch.from)], ["cycles", formatCount(row.longest_wait)],
			...["waited_for", "holder", "meanwhile"].filter(name => row[name])
				.map(name => [name.replace("_", " "), String(row[name])])],
		links: [link(selectStretch(stretch), "Select this time")],
	});

	return [row.task, { ...stretch, describe }];
})));

class TimelinePicture {
	/** @param {number} width */
	constructor(width) {
		const left = width < NARROW_CHART ? 92 : 170;
		const lanes = shownLanes();
		let y = TIME_AXIS_HEIGHT;

		this.span = stretchParam(SPAN);
		this.selection = stretchParam();
		this.plot = { x: left, y, width: width - left, height: 0 };
		this.lanes = lanes.map((lane, i) => {
			y += i && lane.key !== lanes[i - 1].key ? 8 : 0;
			y += LANE_HEIGHT;
			return this.layOut(lane, { x: 0, y: y - LANE_HEIGHT, width: left - 4, height: LANE_HEIGHT - 2 });
		});
		this.height = y;
		this.plot.height = y - TIME_AXIS_HEIGHT;
		this.spots = spotRows(this.lanes.map(lane =>
			[lane.heading, ...[...lane.runs, ...lane.waits].sort((a, b) => a.from - b.from)]), 2);
	}

	/** @param {number} cycle */
	xOf(cycle) {
		const { span, plot } = this;

		return plot.x + clamp((cycle - span.from) / (span.to - span.from), 0, 1) * plot.width;
	}

	/** @param {number} x */
	shareAt(x) {
		return clamp((x - this.plot.x) / this.plot.width, 0, 1);
	}

	/**
	 * @param {Lane} lane
	 * @param {Box} box of its label
	 */
	layOut(lane, box) {
		const isChosen = param(lane.key) === lane.name;
		const shortest = NARROWEST_RUN * (this.span.to - this.span.from) / this.plot.width;
		const wait = lane.key === "task" && longestWaits().get(lane.name);
		/** @type {(stretch: Stretch) => Box} */
		const boxOf = ({ from, to }) =>
			({ ...box, x: this.xOf(from), width: Math.max(this.xOf(to) - this.xOf(from), 1) });
		const runs = runsInView(lane, this.span, shortest).map(each => ({
			...each,
			isInScope: isInScope(each.longest.actor),
			box: boxOf(each),
			describe: () => describeRun(each, lane),
		}));

		return {
			lane, isChosen, runs,
			waits: wait && wait.to > this.span.from && wait.from < this.span.to ? [{ ...wait, box: boxOf(wait) }] : [],
			heading: {
				box,
				describe: () => ({ title: lane.label, lines: [["cycles in the whole run", formatCount(lane.cycles)]] }),
				activate: () => setState({ [lane.key]: isChosen ? null : lane.name }),
			},
		};
	}

	/** @param {CanvasRenderingContext2D} pen */
	paint(pen) {
		const { plot } = this;
		const shortest = NARROWEST_RUN * (this.span.to - this.span.from) / plot.width;
		/** @type {Map<string, string>} */
		const colours = new Map();

		paintTimeAxis(pen, plot, this.span, true);
		for (const { lane, heading, isChosen, runs, waits } of this.lanes) {
			pen.globalAlpha = 1;
			paintBox(pen, heading.box, themeValue(isChosen ? "bar" : "panel"));
			paintLabel(pen, heading.box, lane.label, themeValue(lane.key === "task" ? "accent" : "text"));
			paintBox(pen, { ...heading.box, x: plot.x, width: plot.width }, themeValue("plot"));
			for (const { box } of waits)
				paintBox(pen, { ...box, y: centreOf(box).y, height: 1 }, themeValue("danger"));
			for (const each of runs) {
				const colour = runColour(lane, each.longest.actor.task);
				const share = Math.min((each.cycles - each.asleep) / Math.max(each.to - each.from, shortest), 1);
				const height = Math.max(share * each.box.height, each.cycles > each.asleep ? 5 : 1);

				colours.set(colour, colours.get(colour) || themeValue(colour));
				pen.globalAlpha = each.isInScope ? 1 : 0.25;
				paintBox(pen, { ...each.box, y: each.box.y + each.box.height - height, height },
					colours.get(colour) || "");
				if (lane.key === "cpu" && share > 0.9 && each.box.width > 40)
					paintLabel(pen, each.box, each.longest.actor.task, themeValue("on-series"));
			}
		}
		this.paintSelection(pen);
	}

	/** @param {CanvasRenderingContext2D} pen */
	paintSelection(pen) {
		const { plot, selection } = this;
		const [left, right] = [this.xOf(selection.from), this.xOf(selection.to)];

		pen.globalAlpha = 0.65;
		paintBox(pen, { ...plot, width: left - plot.x }, themeValue("panel"));
		paintBox(pen, { ...plot, x: right, width: plot.x + plot.width - right }, themeValue("panel"));
		pen.globalAlpha = 1;
		pen.strokeStyle = themeValue("accent");
		if (right > left && (selection.from > 0 || selection.to < runEnd))
			pen.strokeRect(left, plot.y - 0.5, right - left, plot.height);
	}

	/** @param {Point} point */
	keyAt(point) {
		return this.spots.keyAt(point);
	}

	/** @param {SpotKey} key */
	spot(key) {
		return this.spots.spot(key);
	}

	/**
	 * Past either end of a lane, the view moves on by half its width.
	 * @param {SpotKey | null} key
	 * @param {number} across
	 * @param {number} down
	 * @returns {SpotKey | null}
	 */
	move(key, across, down) {
		const next = this.spots.move(key, across, down);
		const { from, to } = this.span;
		const shift = clamp(across * Math.ceil((to - from) / 2), -from, runEnd - to);

		if (!key || !next || !shift || next[0] !== key[0])
			return next;
		setState(stretchChanges({ from: from + shift, to: to + shift }, SPAN), "pan");
		return [0, key[1]];
	}

	/** @param {Box} box */
	select(box) {
		const { span } = this;
		const [from, to] = [box.x, box.x + box.width].map(x => span.from + this.shareAt(x) * (span.to - span.from));

		if (to > from)
			setState(selectStretch({ from, to }));
	}

	/**
	 * @param {number} factor
	 * @param {Point | null} around
	 */
	zoom(factor, around) {
		const share = around && around.x >= this.plot.x ? this.shareAt(around.x) : 0.5;

		setState(stretchChanges(scaleSpan(this.span, factor, share, runEnd), SPAN), factor < Infinity ? "zoom" : "");
	}
}

/** @returns {TableData} */
function timelineNumbers() {
	const { from, to } = stretchParam(SPAN);

	return {
		columns: [...["start", "end", "cycles"].map(name => ({ name, type: /** @type {CellType} */ ("count") })),
			...ACTOR_KEYS.map(name => ({ name, type: /** @type {CellType} */ ("text") })),
			{ name: "asleep", type: "flag" }],
		rows: allLanes().filter(lane => lane.key === "cpu").flatMap(lane => lane.slices)
			.filter(slice => slice.end > from && slice.start < to && isInScope(slice.actor))
			.map(({ actor, start, end, cycles, isSleep }) => ({ ...actor, start, end, cycles, asleep: isSleep })),
	};
}

function timelineView() {
	const resolution = Number(factsOf("slices").resolution);

	if (!actors.length)
		return [];

	const chart = new Chart({
		id: "timeline", label: "Timeline", picture: width => new TimelinePicture(width), numbers: timelineNumbers,
	});

	return [
		chart.card("Cores, handlers and tasks", [
			...taskLanes().length > FEW_TASKS ? [choices("timeline.tasks", ["busiest tasks", "all tasks"])] : [],
			button("Zoom to selection", () => setState(stretchChanges(stretchParam(), SPAN))), chart.zoomButtons(),
		], hint("Drag to select a stretch of time, and click a name to select that; the other views follow. ",
			"A bar's height is the share of its time that was spent running. ",
			longestWaits().size ? "A red line is a task's longest wait. " : "",
			resolution > 1 ? `Runs that start under ${formatCount(resolution)} cycles apart may be joined.` : "")),
		leaderCards(),
	];
}
