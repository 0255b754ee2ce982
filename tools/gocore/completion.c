/* Completion scripts for bash and zsh. */
#include "help.h"

#include <string.h>

static bool takes(const gocore_option *option, const char *value)
{
    return option->value != NULL && strcmp(option->value, value) == 0;
}

static bool takes_file(const gocore_option *option)
{
    return takes(option, "FILE") || takes(option, "CORE");
}

static void print_bash_values(const gocore_command *command, const gocore_option *option)
{
    printf("    %s:--%s", command->name, option->name);
    if (option->letter != 0)
        printf(" | %s:-%c", command->name, option->letter);
    if (option->choices != NULL)
        printf(") words='%s' ;;\n", option->choices);
    else if (takes(option, "DIR"))
        puts(") compopt +o default -o dirnames ;;");
    else
        puts(takes_file(option) ? ") ;;" : ") compopt +o default ;;");
}

void print_bash_completion(void)
{
    puts("_gocore() {\n"
         "  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words=\n"
         "  if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi\n"
         "  case ${COMP_WORDS[1]}:$before in");
    EACH_COMMAND (command) {
        EACH_OPTION (option)
            if (gocore_command_takes(command, option) && option->value != NULL)
                print_bash_values(command, option);
        printf("    %s:*) [[ $word == -* ]] && words='--help", command->name);
        EACH_OPTION (option)
            if (gocore_command_takes(command, option))
                printf(" --%s", option->name);
        puts("' ;;");
    }
    fputs("  esac\n  if ((COMP_CWORD == 1)) || [[ $before == help ]]; then words='--help --version", stdout);
    EACH_COMMAND (command)
        printf(" %s", command->name);
    puts("'; fi\n  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
         "complete -o default -F _gocore gocore");
}

/* Within single quotes, and within the brackets or after the colon of a specification. */
static void print_zsh_text(const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr("[]:", *text) != NULL ? "\\" : "", *text);
    }
}

static void print_zsh_option(const gocore_option *option)
{
    bool has_value = option->value != NULL;
    if (option->letter != 0)
        printf(" \\\n      {-%c%s,--%s%s}'[", option->letter, has_value ? "+" : "", option->name, has_value ? "=" : "");
    else
        printf(" \\\n      '--%s%s[", option->name, has_value ? "=" : "");
    print_zsh_text(option->help);
    if (!has_value)
        fputs("]'", stdout);
    else if (option->choices != NULL)
        printf("]:%s:(%s)'", option->value, option->choices);
    else
        printf("]:%s:%s'", option->value,
               takes_file(option)     ? "_files"
               : takes(option, "DIR") ? "_files -/"
               : takes(option, "PID") ? "_pids"
                                      : " ");
}

void print_zsh_completion(void)
{
    puts("#compdef gocore\n\nif ((CURRENT == 2)); then\n  local -a names=(");
    EACH_COMMAND (command) {
        printf("    '%s:", command->name);
        print_zsh_text(command->summary);
        puts("'");
    }
    puts("  )\n  _describe command names\n  return\nfi\n\nshift words\n((CURRENT--))\ncase $words[1] in");
    EACH_COMMAND (command) {
        printf("  %s)\n    _arguments -s '--help[show options and examples]' '*:file:_files'", command->name);
        EACH_OPTION (option)
            if (gocore_command_takes(command, option))
                print_zsh_option(option);
        puts("\n    ;;");
    }
    puts("esac");
}
