/* Reads testcores/programs/orders through values.h, and prints what it finds for test_library.py. */
#include <gocore/values.h>

#include <inttypes.h>
#include <stdlib.h>

static gocore_error error;

static void check(gocore_code code)
{
    if (code != GOCORE_E_OK) {
        fprintf(stderr, "code %d: %s\n", code, error.text);
        exit(1);
    }
}

static gocore_value *evaluate(gocore_target *target, const char *expression)
{
    gocore_value *value = NULL;
    check(gocore_evaluate(target, expression, -1, -1, &error, &value));
    return value;
}

/* Frees the value. */
static void show(const char *label, gocore_value *value)
{
    char *text = gocore_value_format(value, 2, 8);
    printf("%s %s\n", label, text);
    free(text);
    gocore_value_free(value);
}

static void sum_objects(gocore_target *target)
{
    gocore_list *list = NULL;
    check(gocore_objects(target, "main.Order", "Tenant == \"zeta\"", false, &error, &list));
    uint64_t sum = 0;
    for (size_t i = 0; i < gocore_list_count(list); i++) {
        gocore_value *order = NULL;
        gocore_value *id = NULL;
        uint64_t bits = 0;
        check(gocore_list_value(list, i, &order));
        check(gocore_value_field(order, "ID", &error, &id));
        check(gocore_value_integer(id, &error, &bits));
        sum += bits;
        gocore_value_free(id);
        gocore_value_free(order);
    }
    printf("zeta %zu %" PRIu64 "\n", gocore_list_count(list), sum);
    gocore_list_free(list);
}

static void follow_heap(gocore_target *target)
{
    gocore_value *order = evaluate(target, "*store.orders[777]");
    uint64_t address = 0;
    uint64_t retained = 0;
    gocore_list *referrers = NULL;
    gocore_value_address(order, &address);
    check(gocore_retained_size(target, address, &error, &retained));
    check(gocore_referrers(target, address, 10, &error, &referrers));
    printf("retained %" PRIu64 "\nreferrer %s\n", retained >> 20, gocore_list_item(referrers, 0)->name);
    gocore_list_free(referrers);

    const gocore_type *type = NULL;
    gocore_value *again = NULL;
    gocore_value *twice = NULL;
    check(gocore_type_named(target, "main.Order", &error, &type));
    printf("field %s\n", gocore_type_field(type, 1, NULL, NULL));
    check(gocore_value_at(target, type, address, &again));
    check(gocore_value_evaluate(again, "Price * 2", &error, &twice));
    show("twice", twice);
    gocore_value_free(again);
    gocore_value_free(order);
}

static void show_entry(gocore_target *target)
{
    gocore_value *map = evaluate(target, "byArray");
    gocore_list *entries = NULL;
    gocore_value *key = NULL;
    gocore_value *element = NULL;
    check(gocore_value_entries(map, &error, &entries));
    gocore_value_free(map);
    check(gocore_list_key(entries, 0, &key));
    gocore_list_free(entries);
    check(gocore_value_element(key, 1, &error, &element));
    gocore_value_free(key);
    show("key", element);
}

static void show_codes(gocore_target *target)
{
    const char *const expressions[] = { "1 +", "nothing", "store.orders[0].Customer.Region", "*limit",
                                        "*(*int)(8) + 1" };
    gocore_value *value = NULL;
    printf("codes");
    for (size_t i = 0; i < sizeof expressions / sizeof *expressions; i++)
        printf(" %d", gocore_evaluate(target, expressions[i], -1, -1, NULL, &value));
    gocore_value *order = evaluate(target, "store.orders[0]");
    printf(" %d\n", gocore_value_field(order, "Nothing", NULL, &value));
    gocore_value_free(order);
}

int main(int argc, char **argv)
{
    gocore_target *target = NULL;
    if (argc != 3 || gocore_open(argv[1], argv[2], NULL, NULL, &target) != GOCORE_OK)
        return 2;
    /* It is made of what its question allocated, and has to outlast the others. */
    gocore_value *first = evaluate(target, "store.orders[1].Tenant + \"!\"");
    sum_objects(target);
    follow_heap(target);
    show_entry(target);
    show_codes(target);
    show("first", first);
    gocore_value *last = evaluate(target, "&limit");
    gocore_close(target);
    gocore_value_free(last);
    return 0;
}
