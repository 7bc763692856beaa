#include <cstdio>

#include "checks.hpp"
#include "runtime/target.hpp"

int main(int count, char** arguments) try {
    require(count == 2, "the only argument is a folder for the golden values");
    std::printf("target %s\n", std::string(target_name(assocmem::active_target())).c_str());
    for (const assocmem::Target target : assocmem::supported_targets()) {
        const std::string name(assocmem::target_name(target));
        assocmem::use_target(name);
        write_golden(std::string(arguments[1]) + "/" + name);
        for (const auto function : Check::all()) function();
    }
    check_threads();
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
