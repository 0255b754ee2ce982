#include "corefile/live/describe.h"

#include "corefile/os/builder.h"
#include "corefile/os/linux.h"

#include <elf.h>

enum {
    MAX_REGISTER_SET = 1024,
    FILE_NOTE_UNIT = 4096
};

enum cf_status cf_survey_process(struct cf_arena *arena, int pid, struct cf_survey *out)
{
    int living = cf_living_thread(pid);
    *out = (struct cf_survey){
        .pid = pid,
        .auxv = cf_read_pseudo_file(arena, "/proc/%d/auxv", living),
        .command_line = cf_read_pseudo_file(arena, "/proc/%d/cmdline", living),
    };
    struct cf_task_ids ids;
    CF_TRY(cf_list_tasks(arena, pid, &ids));
    CF_EACH (id, &ids.all) {
        struct cf_task task;
        if (cf_read_task(arena, pid, *id, &task) == CF_OK)
            CF_TRY(CF_PUSH(arena, &out->tasks, task));
    }
    return out->tasks.len > 0 ? CF_OK : CF_NOT_FOUND;
}

static struct cf_builder begin(struct cf_process *process)
{
    return (struct cf_builder){ cf_text_begin(&process->arena), process->abi->arch };
}

static enum cf_status add_note(struct cf_process *process, uint32_t type, const struct cf_builder *contents)
{
    bool is_generic = type <= NT_AUXV || type == NT_FILE;
    struct cf_note note = { is_generic ? "CORE" : "LINUX", type, cf_built(contents) };
    return contents->text.failed ? CF_NO_MEMORY : cf_process_read_note(process, &note);
}

static enum cf_status add_raw_note(struct cf_process *process, uint32_t type, struct cf_bytes bytes)
{
    if (bytes.size == 0)
        return CF_OK;
    struct cf_builder contents = begin(process);
    cf_text_append(&contents.text, bytes.data, bytes.size);
    return add_note(process, type, &contents);
}

static enum cf_status add_status_note(struct cf_process *process, const struct cf_task *task, struct cf_bytes registers)
{
    const struct cf_arch *arch = process->abi->arch;
    struct cf_linux_notes at = cf_linux_notes(arch);
    struct cf_builder note = begin(process);
    cf_build_pad_to(&note, at.pending);
    cf_build_word(&note, task->pending);
    cf_build_word(&note, task->blocked);
    cf_build_uint(&note, 4, task->own_id); /* the id that the process itself knows, and has stored */
    cf_build_pad_to(&note, at.registers);
    if (registers.size > 0)
        cf_text_append(&note.text, registers.data, registers.size);
    cf_build_pad_to(&note, at.registers + cf_regs_size(arch, process->abi->note_regs));
    cf_build_word(&note, 0); /* pr_fpvalid */
    return add_note(process, NT_PRSTATUS, &note);
}

static enum cf_status add_thread(struct cf_process *process, struct cf_task task, const struct cf_held_thread *held)
{
    static const uint32_t further_sets[] = { NT_PRFPREG, NT_386_TLS, NT_ARM_TLS, NT_ARM_PAC_MASK };
    uint8_t buffer[MAX_REGISTER_SET];
    cf_held_signal_mask(held, &task.blocked);
    CF_TRY(add_status_note(process, &task, cf_held_registers(held, NT_PRSTATUS, buffer, sizeof buffer)));
    struct cf_thread *thread = cf_process_last_thread(process);
    thread->name = task.name;
    thread->state = task.state;
    for (size_t i = 0; i < CF_COUNT(further_sets); i++)
        CF_TRY(add_raw_note(process, further_sets[i], cf_held_registers(held, further_sets[i], buffer, sizeof buffer)));
    return CF_OK;
}

/* Both lists are in the kernel's order, and nearly always the same. */
static enum cf_status add_held_threads(struct cf_process *process, const struct cf_survey *survey,
                                       const struct cf_pause *pause)
{
    size_t next = 0;
    CF_EACH (held, &pause->threads) {
        size_t index = next;
        while (index < survey->tasks.len && survey->tasks.items[index].id != held->id)
            index++;
        struct cf_task task;
        if (index < survey->tasks.len) {
            next = index + 1;
            task = survey->tasks.items[index];
        } else if (cf_read_task(&process->arena, survey->pid, held->id, &task) == CF_OK) {
            task.state = 'R'; /* it has only just started */
        } else {
            continue;
        }
        CF_TRY(add_thread(process, task, held));
    }
    return CF_OK;
}

static enum cf_status add_threads(struct cf_process *process, const struct cf_survey *survey,
                                  const struct cf_pause *pause)
{
    if (pause != NULL)
        CF_TRY(add_held_threads(process, survey, pause));
    CF_EACH (task, &survey->tasks)
        if (pause == NULL || task->state == 'Z')
            CF_TRY(add_thread(process, *task, &(struct cf_held_thread){ .id = task->id }));
    return CF_OK;
}

static enum cf_status add_process_note(struct cf_process *process, const struct cf_survey *survey)
{
    struct cf_linux_notes at = cf_linux_notes(process->abi->arch);
    const char *name = survey->tasks.items[0].name;
    struct cf_builder note = begin(process);
    cf_build_pad_to(&note, at.pid);
    cf_build_uint(&note, 4, survey->pid);
    cf_build_pad_to(&note, at.name);
    cf_text_append(&note.text, name, strnlen(name, CF_LINUX_NAME_SIZE - 1));
    cf_build_pad_to(&note, at.arguments);
    for (size_t i = 0; i < CF_MIN(survey->command_line.size, CF_LINUX_ARGUMENTS_SIZE - 1); i++)
        cf_build_uint(&note, 1, survey->command_line.data[i] != '\0' ? survey->command_line.data[i] : ' ');
    cf_build_pad_to(&note, at.arguments + CF_LINUX_ARGUMENTS_SIZE);
    return add_note(process, NT_PRPSINFO, &note);
}

enum cf_status cf_describe_files(struct cf_process *process, const struct cf_mappings *mappings)
{
    struct cf_builder note = begin(process);
    size_t count = 0;
    CF_EACH (mapping, &mappings->all)
        count += cf_maps_file(mapping);
    cf_build_word(&note, count);
    cf_build_word(&note, FILE_NOTE_UNIT);
    CF_EACH (mapping, &mappings->all) {
        if (cf_maps_file(mapping)) {
            cf_build_word(&note, mapping->start);
            cf_build_word(&note, mapping->end);
            cf_build_word(&note, mapping->offset / FILE_NOTE_UNIT);
        }
    }
    CF_EACH (mapping, &mappings->all)
        if (cf_maps_file(mapping))
            cf_text_append(&note.text, mapping->path, strlen(mapping->path) + 1);
    return add_note(process, NT_FILE, &note);
}

enum cf_status cf_describe_process(struct cf_process *process, const struct cf_survey *survey,
                                   const struct cf_pause *pause)
{
    CF_TRY(add_process_note(process, survey));
    CF_TRY(add_threads(process, survey, pause));
    return add_raw_note(process, NT_AUXV, survey->auxv);
}
