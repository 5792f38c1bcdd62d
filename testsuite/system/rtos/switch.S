/*
 * switch_context(void *old, void *new), in three styles. Both arguments point to a saved r1.
 * By default the registers are pushed; BY_EXCEPTION does that in a handler; IN_CONTROL_BLOCK puts
 * them after the saved r1, which it loads last. The first register is where the task goes on.
 */
	.macro each op, base, offset
	.set at, \offset
	.irp reg, 9, 2, 10, 14, 16, 18, 20, 22, 24, 26, 28, 30
	.ifc \op, save
	l.sw at(\base), r\reg
	.else
	l.lwz r\reg, at(\base)
	.endif
	.set at, at + 4
	.endr
	.endm

	.org 0x100
	l.movhi r1, 0x10
	l.j main
	 l.nop

	.org 0xc00
	.type system_call, @function
system_call:
#ifdef BY_EXCEPTION
	l.addi r1, r1, -48
	l.mfspr r9, r0, 32
	each save, r1, 0
	l.sw 0(r3), r1
	l.lwz r1, 0(r4)
	each load, r1, 0
	l.mtspr r0, r9, 32
	l.addi r1, r1, 48
#elif defined IN_CONTROL_BLOCK
	l.j suspend
	 l.nop
#endif
	l.rfe
	.size system_call, . - system_call

	.global switch_context
	.type switch_context, @function
switch_context:
#if defined BY_EXCEPTION
	l.addi r1, r1, -4
	l.sw 0(r1), r9
	l.sys 0
	l.lwz r9, 0(r1)
	l.jr r9
	 l.addi r1, r1, 4
#elif defined IN_CONTROL_BLOCK
	l.sw 0(r3), r1
	each save, r3, 4
	each load, r4, 4
	l.jr r9
	 l.lwz r1, 0(r4)
#else
	l.addi r1, r1, -48
	each save, r1, 0
	l.sw 0(r3), r1
	l.lwz r5, 0(r4)
	l.ori r1, r5, 0
	each load, r1, 0
	l.jr r9
	 l.addi r1, r1, 48
#endif
	.size switch_context, . - switch_context

	.macro hook name, number
	.global \name
	.type \name, @function
\name:	l.nop \number
	l.jr r9
	 l.nop
	.size \name, . - \name
	.endm

	hook quit, 1
	hook report, 2
	hook cycles, 6
