/* Numbers as people read them. */
"use strict";

/** @param {Cell} count */
function formatCount(count) {
	return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** @param {Cell} change */
function formatChange(change) {
	return (Number(change) > 0 ? "+" : "") + formatCount(change);
}

/** @param {number} count */
function formatRoughly(count) {
	return (count < 0 ? "-" : "") + formatScaled(Math.abs(count), 1000, ["", "k", "M", "G", "T"], 4);
}

/**
 * One word for a POSIX shell.
 * @param {string} text
 */
function shellWord(text) {
	return /^[\w./][\w./-]*$/.test(text) ? text : `'${text.replace(/'/g, "'\\''")}'`;
}

/** @param {Cell} address */
function formatAddress(address) {
	return "0x" + Number(address).toString(16).padStart(8, "0");
}

/**
 * @param {Cell} part
 * @param {Cell} whole
 */
function formatShare(part, whole, digits = 1) {
	return Number(whole) ? formatPercent(100 * Number(part) / Number(whole), digits) : "–";
}

/**
 * What rounds to zero has no sign.
 * @param {number} percent
 */
function formatPercent(percent, digits = 1) {
	return Number(percent.toFixed(digits)).toFixed(digits) + "%";
}

/**
 * @param {number} value
 * @param {number} step from one unit to the next
 * @param {string[]} units
 * @param {number} digits
 */
function formatScaled(value, step, units, digits) {
	let unit = 0;

	for (; value >= step && unit < units.length - 1; unit++)
		value /= step;
	return Number(value.toPrecision(Math.max(digits, value >= 1000 ? 4 : 1))) + units[unit];
}

/** @param {Cell} bytes */
function formatBytes(bytes) {
	return formatScaled(Number(bytes), 1024, [" B", " KiB", " MiB", " GiB"], 3);
}

/**
 * Simulated time, or the cycles themselves if the clock is unknown.
 * @param {Cell} cycles
 */
function formatTime(cycles, digits = 5) {
	const nanoseconds = Number(cycles) * Number(run.clock_period_ps) / 1000;

	return nanoseconds ? formatScaled(nanoseconds, 1000, [" ns", " µs", " ms", " s"], digits)
		: formatCount(Math.round(Number(cycles)));
}

/**
 * @param {Cell} cell
 * @param {CellType} type
 */
function formatCell(cell, type) {
	if (cell === null)
		return "–";
	switch (type) {
	case "count":
		return formatCount(cell);
	case "change":
		return formatChange(cell);
	case "address":
		return formatAddress(cell);
	case "percent":
		return formatPercent(Number(cell));
	case "real":
		return Number(cell).toFixed(2);
	case "flag":
		return cell ? "yes" : "no";
	default:
		return String(cell);
	}
}

/**
 * Round positions for the marks on an axis.
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
function axisTicks(from, to, most) {
	const least = (to - from) / Math.max(most, 1) || 1;
	const decade = 10 ** Math.floor(Math.log10(least));
	const step = decade * ([1, 2, 5].find(factor => decade * factor >= least) || 10);
	const ticks = [];

	for (let i = Math.ceil(from / step); i * step <= to; i++)
		ticks.push(i * step);
	return ticks;
}

/**
 * The same for an axis of cycles that is labelled with times.
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
function timeTicks(from, to, most) {
	const period = Number(run.clock_period_ps) || 1;

	return axisTicks(from * period, to * period, most).map(time => time / period);
}
