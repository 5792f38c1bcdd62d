/*
 * The kernels that are built in. Alternative names are those of other versions, and whatever a
 * program's configuration leaves out is passed over.
 */
#include "tools/guest/os/description.h"

/* A FreeRTOS task's state is the list that it is in. Versions 9 and 10.1 renamed the members. */
#define STATE_ITEM "xStateListItem|xGenericListItem"
#define STATE_LIST STATE_ITEM ".pxContainer|pvContainer"
#define EVENT_LIST "xEventListItem.pxContainer|pvContainer"

const struct kernel_description built_in_kernels[] = {
	{
		.name = "FreeRTOS",
		.telltale = "pcTaskName",
		.current_task = "pxCurrentTCB",
		.started = "xSchedulerRunning",
		.task_name = "pcTaskName",
		.task_priority = "uxPriority",
		.task_stack_pointer = "pxTopOfStack",
		.task_stack_start = "pxStack",
		.task_stack_end = "pxEndOfStack + 4",
		.task_lists =
			"pxReadyTasksLists.xListEnd.pxNext, xDelayedTaskList1.xListEnd.pxNext,"
			"xDelayedTaskList2.xListEnd.pxNext, xSuspendedTaskList.xListEnd.pxNext",
		.task_link = STATE_ITEM ".pxNext",
		.list_functions = "xTaskCreate, xTaskCreateStatic, xTaskGenericCreate,"
				  "xTaskCreateRestricted, xTaskCreateRestrictedStatic, vTaskDelete",
		.task_ended = STATE_LIST " == &xTasksWaitingTermination",
		.task_ready =
			STATE_LIST " == &pxReadyTasksLists ||" EVENT_LIST " == &xPendingReadyList",
		/* A wait without a timeout is kept among the suspended tasks. */
		.task_blocked = STATE_LIST
		" == &xDelayedTaskList1 ||" STATE_LIST " == &xDelayedTaskList2 ||" STATE_LIST
		" == &xSuspendedTaskList &&" EVENT_LIST "||" STATE_LIST
		" == &xSuspendedTaskList && ucNotifyState|eNotifyState == 1",
		.task_suspended = STATE_LIST " == &xSuspendedTaskList",
		.state_functions =
			"xTaskIncrementTick, vTaskIncrementTick, xTaskRemoveFromEventList,"
			"xTaskRemoveFromUnorderedEventList, vTaskRemoveFromUnorderedEventList,"
			"vTaskSuspend, vTaskResume, xTaskResumeFromISR, xTaskAbortDelay,"
			"xTaskGenericNotify, xTaskGenericNotifyFromISR, xTaskNotify,"
			"xTaskNotifyFromISR, vTaskNotifyGiveFromISR, vTaskGenericNotifyGiveFromISR",
		.task_waits_for = EVENT_LIST,
		.wait_is_endless = STATE_LIST " == &xSuspendedTaskList",
		.lock_queue = "QueueDefinition.xTasksWaitingToReceive",
		.lock_test = "pcHead == 0 && uxLength == 1 && uxItemSize == 0",
		.lock_holder = "pcTail || u.xSemaphore.xMutexHolder",
		.registry_object = "xQueueRegistry.xHandle",
		.registry_name = "xQueueRegistry.pcQueueName",
	},
	{
		.name = "Zephyr",
		.telltale = "base.thread_state",
		.current_task = "_kernel.cpus[0].current || _kernel.current",
		.task_name = "name",
		.task_priority = "base.prio",
		.task_stack_pointer = "callee_saved.r1|sp",
		.task_stack_start = "stack_info.start",
		.task_stack_size = "stack_info.size",
		.task_lists = "_kernel.threads",
		.task_link = "next_thread",
		.list_functions = "z_setup_new_thread, z_impl_k_thread_name_set,"
				  "z_impl_k_thread_abort",
		/* 1 is a dummy, 2 pending, 4 sleeping or not started, 8 dead and 16 suspended. */
		.task_ended = "base.thread_state & 9",
		.task_blocked = "base.thread_state & 6 ||"
				"base.thread_state & 16 && base.timeout.node.next",
		.task_suspended = "base.thread_state & 16",
		.state_functions = "ready_thread, z_ready_thread, z_thread_timeout,"
				   "z_impl_k_thread_suspend, z_impl_k_thread_resume",
		.task_waits_for = "base.pended_on",
		.wait_is_endless = "base.timeout.node.next == 0",
		.lock_queue = "k_mutex.wait_q",
		.lock_holder = "owner",
	},
	{
		.name = "LK",
		.telltale = "thread_list_node|blocking_wait_queue",
		.current_task = "_current_thread|current_thread",
		.task_name = "name",
		.task_priority = "priority",
		.task_stack_pointer = "arch.cs_frame.r1",
		.task_stack_start = "stack",
		.task_stack_size = "stack_size",
		.task_lists = "thread_list.next",
		.task_link = "thread_list_node.next",
		.list_functions = "thread_create_etc, thread_set_name",
		.task_ended = "state == THREAD_DEATH",
		.task_ready = "state == THREAD_READY || state == THREAD_RUNNING",
		.task_blocked = "state == THREAD_BLOCKED || state == THREAD_SLEEPING",
		.task_suspended = "state == THREAD_SUSPENDED",
		.state_functions = "thread_resume, thread_unblock, thread_sleep_handler,"
				   "wait_queue_wake_one, wait_queue_wake_all,"
				   "thread_unblock_from_wait_queue",
		.task_waits_for = "blocking_wait_queue",
		.timer_lists = "timers.timer_queue.next, timer_queue.next",
		.timer_link = "timer.node.next",
		.timer_task = "arg",
		.lock_queue = "mutex.wait",
		.lock_test = "magic == 0x6d757478",
		.lock_holder = "holder",
	},
	{
		.name = "uC/OS-II",
		.telltale = "OSTCBPrio",
		.current_task = "OSTCBCur",
		.started = "OSRunning",
		.task_name = "OSTCBTaskName",
		.task_priority = "OSTCBPrio",
		.task_stack_pointer = "OSTCBStkPtr",
		.task_stack_start = "OSTCBStkBottom",
		.task_stack_size = "OSTCBStkSize * 4",
		.task_lists = "OSTCBList",
		.task_link = "OSTCBNext",
		.list_functions = "OS_TCBInit, OSTaskDel, OSTaskNameSet",
		/* 8 is OS_STAT_SUSPEND. Each other bit is a kind of object that is waited for. */
		.task_blocked = "OSTCBStat & 0xf7 || OSTCBDly",
		.task_suspended = "OSTCBStat & 8",
		.state_functions = "OSTimeTick, OS_EventTaskRdy, OS_FlagTaskRdy, OSTaskSuspend,"
				   "OSTaskResume, OSTimeDlyResume",
		.task_waits_for = "OSTCBEventPtr",
		.wait_is_endless = "OSTCBDly == 0",
		.lock_test = "OSEventType == 4",
		.lock_holder = "OSEventPtr",
		.object_name = "OSEventName",
	},
	{ .name = NULL },
};
