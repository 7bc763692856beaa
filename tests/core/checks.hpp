#pragma once

#include <stdexcept>
#include <string>
#include <vector>

inline void require(bool holds, const std::string& claim) {
    if (!holds) throw std::runtime_error("it is not true that " + claim);
}

// Writes codes and rotations of the inputs of the golden tests, to files that start with `prefix`.
void write_golden(const std::string& prefix);

// Uses the pool and every locked object from several threads at once, and checks the results.
void check_threads();

// `const Check check{function};` at the top level of a source makes `main` call it on each target.
struct Check {
    explicit Check(void (*function)()) { all().push_back(function); }

    static std::vector<void (*)()>& all() {
        static std::vector<void (*)()> functions;
        return functions;
    }
};
