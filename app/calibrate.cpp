#include "app/commands.h"
#include "app/terminal.h"
#include "core/base/file.h"
#include "core/base/number.h"
#include "core/base/quantity.h"
#include "core/io/systems/system_json.h"
#include "core/io/systems/timings.h"

#include <fmt/core.h>

#include "core/study/options.h"
#include <functional>

namespace shardscape {
namespace {

/// A fit, ready to print.
struct Calibration {
    /// "design" or "link".
    std::string_view kind;
    std::function<void(JsonWriter&)> write;
    FitErrors errors;
    std::size_t rows = 0;
    std::vector<std::string> warnings{};
};

/// More digits would claim a precision that no timing has.
template <typename Tag>
Quantity<Tag> toFourDigits(Quantity<Tag> quantity)
{
    return {parseNumber(fmt::format("{:.3e}", quantity.value), DecimalMark::Point).value_or(quantity.value)};
}

template <typename Fit>
Fit requireFit(const std::optional<Fit>& fit, const Arguments& arguments)
{
    if (!fit) {
        throw InputError(
            displayName(arguments.input), "",
            "its times do not grow with its sizes, so no rate can be fitted; measure a wider range of sizes");
    }
    return *fit;
}

Calibration calibrate(const std::vector<TimedProduct>& rows, const Arguments& arguments)
{
    const RooflineFit fit = requireFit(fitRoofline(rows, configured({}, arguments.options).reading.bits), arguments);
    const Design design{
        .engine = Engine("roofline", {toFourDigits(fit.rate).value, toFourDigits(fit.bandwidth).value,
                                      toFourDigits(fit.launchOverhead).value}),
        .source = fmt::format("Fitted to {} rows of {}", rows.size(), displayName(arguments.input.filename()))};
    Calibration result{"design", [design](JsonWriter& json) { writeJson(json, design); }, fit.errors, rows.size()};
    if (fit.rateIsLowerBound) {
        result.warnings.emplace_back(
            "no row is limited by arithmetic, so the rate is only a lower bound; add large, square products");
    }
    if (fit.bandwidthIsLowerBound) {
        result.warnings.emplace_back(
            "no row is limited by memory, so the bandwidth is only a lower bound; add products with a small m");
    }
    return result;
}

Calibration calibrate(const std::vector<TimedTransfer>& rows, const Arguments& arguments)
{
    const LinkFit fit = requireFit(fitLink(rows), arguments);
    const auto write = [fit](JsonWriter& json) {
        json.beginObject().field("bandwidth", toExactText(toFourDigits(fit.bandwidth)));
        json.field("latency", toExactText(toFourDigits(fit.latency))).end();
    };
    return {"link", write, fit.errors, rows.size()};
}

} // namespace

ExitStatus runCalibrate(const Arguments& arguments)
{
    const Timings timings = parseTimings(readFile(arguments.input), displayName(arguments.input));
    Calibration result = std::visit([&](const auto& rows) { return calibrate(rows, arguments); }, timings);
    if (result.errors.heldOut > 0.2) {
        result.warnings.push_back(fmt::format("the fit predicts these times poorly: it is off by {} on average",
                                              asPercent(result.errors.heldOut)));
    }
    printWarnings(result.warnings);

    JsonWriter json = resultWriter();
    if (arguments.json) {
        result.write(json.beginObject(JsonWriter::Layout::LinePerItem).key(result.kind));
        json.field("held_out_error", result.errors.heldOut).field("worst_held_out_error", result.errors.worstHeldOut);
        json.field("rows", result.rows).key("warnings").list(result.warnings).end().finish();
        return ExitStatus::Done;
    }
    printResult(fmt::format("The {} that fits these {} rows, to paste into a system:\n\n", result.kind, result.rows));
    result.write(json);
    json.finish();
    printResult(fmt::format("\nError on a row that was held out of the fit: {} on average, {} at worst\n",
                            asPercent(result.errors.heldOut), asPercent(result.errors.worstHeldOut)));
    return ExitStatus::Done;
}

} // namespace shardscape
