#include "core/present/wording.h"

#include "core/base/format.h"

#include <fmt/core.h>

#include <cmath>

namespace shardscape {
namespace {

/// From here on, a factor is easier to read than a percentage.
constexpr double largeRatio = 3;

} // namespace

std::string joinedWith(const std::vector<std::string>& parts, std::string_view separator)
{
    std::string text;
    for (const std::string& part : parts) {
        text.append(&part == parts.data() ? "" : separator).append(part);
    }
    return text;
}

std::string asSentenceStart(std::string text)
{
    if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') {
        text[0] = static_cast<char>(text[0] - 'a' + 'A');
    }
    return text;
}

std::string countText(std::size_t count, std::string_view noun)
{
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shareText(double fraction)
{
    const double percent = 100 * fraction;
    if (percent > 0 && percent < 0.05) {
        return "<0.1%";
    }
    if (percent >= 99.95 && percent < 100 - 1e-6) {
        return "99.9%";
    }
    const bool needsDecimal = (percent > 0 && percent < 9.95) || (percent > 99 && percent < 99.95);
    return fmt::format("{:.{}f}%", percent, needsDecimal ? 1 : 0);
}

bool looksTheSame(double value, double reference)
{
    return std::abs(value - reference) <= 0.0005 * reference;
}

std::string changeText(double value, double reference)
{
    if (reference <= 0) {
        return {};
    }
    if (looksTheSame(value, reference)) {
        return "same";
    }
    const double ratio = value / reference;
    return ratio >= largeRatio ? threeDigits(ratio) + "×" : (ratio < 1 ? "−" : "+") + shareText(std::abs(ratio - 1));
}

std::string comparisonText(double value, double reference)
{
    if (looksTheSame(value, reference)) {
        return "the same";
    }
    const double ratio = value / reference;
    return ratio >= largeRatio ? threeDigits(ratio) + " times as high"
                               : shareText(std::abs(ratio - 1)) + (ratio < 1 ? " lower" : " higher");
}

std::map<DesignId, std::vector<NodeId>> nodesByDesign(const Plan& plan)
{
    std::map<DesignId, std::vector<NodeId>> groups;
    for (const NodeId node : plan.configuration.ids()) {
        groups[plan.configuration[node]].push_back(node);
    }
    groups.erase(DesignId());
    return groups;
}

std::map<Fitting, std::vector<NodeId>> nodesByFitting(const Plan& plan)
{
    std::map<Fitting, std::vector<NodeId>> groups;
    for (const auto& [design, nodes] : nodesByDesign(plan)) {
        for (const NodeId node : nodes) {
            groups[plan.configuration.fitting(node)].push_back(node);
        }
    }
    return groups;
}

std::string fittingText(const System& system, Fitting fitting)
{
    const std::string& design = system.designs[fitting.design].name;
    return fitting.part.valid() ? fmt::format("{} ({})", system.parts[fitting.part].name, design) : design;
}

std::string designsText(const System& system, const Plan& plan)
{
    std::vector<std::string> parts;
    for (const auto& [fitting, nodes] : nodesByFitting(plan)) {
        parts.push_back(fmt::format("{} × {}", nodes.size(), fittingText(system, fitting)));
    }
    return joinedWith(parts, " + ");
}

} // namespace shardscape
