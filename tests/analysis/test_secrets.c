#include "analyzer/values/format/secrets.h"
#include "tests/support/unit.h"

static void credentials_are_concealed(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        { "dial postgres://ann:pw@db failed", "dial postgres://ann:xxxxx@db failed" },
        { "ann:pw@tcp(db:3306)/shop", "ann:xxxxx@tcp(db:3306)/shop" },
        { "ann:pw@db:5432", "ann:xxxxx@db:5432" },
        { "host=db password=pw user=ann", "host=db password=xxxxx user=ann" },
        { "Bearer secret", "Bearer xxxxx" },
        { "bearer secret", "bearer xxxxx" },
        { "got bearer eyJ0.a1 twice", "got bearer xxxxx twice" },
        { "Basic YW5uOnB3", "Basic xxxxx" },
        { "Authorization: secret", "Authorization: xxxxx" },
        { "authorization: bearer secret", "authorization: xxxxx" },
        { "cookie: id=secret", "cookie: xxxxx" },
    };
    struct cf_arena arena = { 0 };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(goc_conceal(&arena, cases[i][0]), cases[i][1]);
    cf_arena_fini(&arena);
}

static void sentences_stay(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "invalid bearer token",        "missing Bearer token",
        "bearer auth failed",          "basic error",
        "authorization: denied",       "Authorization: header is missing",
        "bad cookie: not signed",      "no user:ann@example.com",
        "pull nginx:1.27@sha256:0a1b", "dial tcp 10.0.0.1:80",
        "file:/go/pkg/x@v1.0.0/a.go",
    };
    struct cf_arena arena = { 0 };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_string_equal(goc_conceal(&arena, texts[i]), texts[i]);
    cf_arena_fini(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(credentials_are_concealed), cmocka_unit_test(sentences_stay) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
