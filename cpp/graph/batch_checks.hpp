// Finds what would stop a batch of events, before any of them runs.
#pragma once

#include "graph/model.hpp"

namespace assocmem::graph {

// All of these throw std::invalid_argument. `place` is empty for a lone edge.
[[noreturn]] inline void refuse_self_loop(Label node, const std::string& place) {
    throw std::invalid_argument("the edge" + place + " is a self-loop on node " + node.quoted() +
                                ": its ends must differ");
}

[[noreturn]] inline void refuse_repeat(Label u, Label v, const std::string& place) {
    throw std::invalid_argument("the edge" + place + " between " + u.quoted() + " and " +
                                v.quoted() + " is a repeat, and repeats is 'error'");
}

[[noreturn]] inline void refuse_value(Rule rule, const Options& options, double value,
                                      const std::string& place) {
    const std::string the = place.empty() ? "" : "the ";
    if (rule == Rule::strengthen) refuse_input(the + "amount" + place, value, options, 0);
    refuse_input(the + "weight" + place, value, options, 1,
                 ": for counts or similarities, use strengthen(us, vs, amounts)");
}

// False for NaN.
inline bool is_valid_value(Rule rule, const Options& options, double value) {
    return value > (rule == Rule::phase ? 1 : 0) && value <= options.largest_input();
}

inline std::string at_index(std::size_t index) { return " at index " + std::to_string(index); }

inline void check_length(std::size_t count, const char* name, std::size_t length) {
    if (length == count) return;
    throw std::invalid_argument(std::string("us and ") + name + " must have the same length, got " +
                                std::to_string(count) + " and " + std::to_string(length) +
                                ": the edge" + at_index(std::min(count, length)) +
                                " is incomplete");
}

template <class Names>
void check_events(const Events<Names>& events, const Options& options) {
    const auto& [rule, us, vs, values, times] = events;
    check_length(us.size(), "vs", vs.size());
    if (values.size() > 1 || (values.empty() && rule == Rule::strengthen)) {
        check_length(us.size(), rule == Rule::phase ? "weights" : "amounts", values.size());
    }
    if (times.size() > 1) check_length(us.size(), "times", times.size());
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (is_valid_value(rule, options, values[index])) continue;
        refuse_value(rule, options, values[index], at_index(index));
    }
    const std::string name = "times";
    for (const double time : times) options.check_time(name, time);
    for (std::size_t index = 0; index < us.size(); ++index) {
        if (us[index] == vs[index]) refuse_self_loop(us[index], at_index(index));
    }
}

// For Repeats::error: the index of the first phase that would be refused, or the number of them.
template <class Names>
std::size_t first_repeat(const Model& model, const Events<Names>& events) {
    State blank;
    blank.options.repeats = Repeats::error;
    const Events<Names> pairs{Rule::phase, events.us, events.vs, {}, {}};
    std::size_t first = Model(std::move(blank)).run(pairs, nullptr);
    for (std::size_t index = 0; index < first && model.store.num_edges() > 0; ++index) {
        poll_at(index);
        if (model.store.find_edge(events.us[index], events.vs[index]) != none) first = index;
    }
    // A pair may come again once it has been forgotten, and only a rehearsal can tell.
    if (first < events.us.size() && model.options.can_forget()) {
        first = Model(static_cast<const State&>(model)).run(events, nullptr);
    }
    return first;
}

}  // namespace assocmem::graph
