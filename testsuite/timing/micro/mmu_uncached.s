# Code and data on pages that inhibit caching.
	.include	"handlers.inc"
	.macro	handlers
	.org	0x900
	refill	SPR_DTLB, DATA_RIGHTS | 2
	.org	0xa00
	refill	SPR_ITLB, CODE_RIGHTS | 2
	.endm
	.include	"micro.inc"

	enable	SR_DME | SR_IME
	loop	500
	mixed_work
	endloop
