// Runs every test, or with an argument only that of threads. `ci/check-c-abi` builds it.

#include "support.h"

int main(int argc, char **argv) {
    (void)argv;
    CHECK(scopegen_version() == SCOPEGEN_VERSION && scopegen_output_version() > 0);
    test_threads();
    if (argc > 1) return 0;
    test_building();
    test_compiling();
    test_pipelines();
    test_pointers();
    return 0;
}
