// Finds what would stop a batch of phases, before any of them runs.
#pragma once

#include "graph/model.hpp"

namespace assocmem::graph {

// `place` is empty for a lone edge. Both throw std::invalid_argument.
[[noreturn]] inline void refuse_self_loop(Label node, const std::string& place) {
    throw std::invalid_argument("the edge" + place + " is a self-loop on node " + node.quoted() +
                                ": its ends must differ");
}

[[noreturn]] inline void refuse_repeat(Label u, Label v, const std::string& place) {
    throw std::invalid_argument("the edge" + place + " between " + u.quoted() + " and " +
                                v.quoted() + " is a repeat, and repeats is 'error'");
}

inline std::string at_index(std::size_t index) { return " at index " + std::to_string(index); }

template <class Names>
void check_batch(const Names& us, const Names& vs, std::span<const double> weights) {
    const auto check_length = [&](const char* name, std::size_t length) {
        if (length == us.size()) return;
        throw std::invalid_argument(std::string("us and ") + name +
                                    " must have the same length, got " + std::to_string(us.size()) +
                                    " and " + std::to_string(length) + ": the edge" +
                                    at_index(std::min(us.size(), length)) + " is incomplete");
    };
    check_length("vs", vs.size());
    if (weights.size() != 1) check_length("weights", weights.size());
    for (std::size_t index = 0; index < weights.size(); ++index) {
        if (!is_valid_input(weights[index]))
            refuse_input("the weight" + at_index(index), weights[index]);
    }
    for (std::size_t index = 0; index < us.size(); ++index) {
        if (us[index] == vs[index]) refuse_self_loop(us[index], at_index(index));
    }
}

// For Repeats::error.
template <class Names>
void check_no_repeats(const Model& model, const Names& us, const Names& vs,
                      std::span<const double> weights) {
    State blank;
    blank.options.repeats = Repeats::error;
    std::size_t first = Model(std::move(blank)).run_phases(us, vs, weights, nullptr);
    for (std::size_t index = 0; index < first && model.store.num_edges() > 0; ++index) {
        poll_at(index);
        if (model.store.find_edge(us[index], vs[index]) != none) first = index;
    }
    // A pair may come again once it has been forgotten, and only a rehearsal can tell.
    if (first < us.size() && model.options.can_forget()) {
        first = Model(static_cast<const State&>(model)).run_phases(us, vs, weights, nullptr);
    }
    if (first < us.size()) refuse_repeat(us[first], vs[first], at_index(first));
}

}  // namespace assocmem::graph
