#include "ui/look/open_fields.h"

#include "core/io/systems/ranges.h"
#include "ui/look/text.h"

namespace shardscape::ui {

QString openFieldText(const std::vector<double>& values, Parameter parameter)
{
    return qt(toExactText(values, infoOf(parameter).measure));
}

std::vector<double> readOpenField(const QString& text, Parameter parameter)
{
    const bool isOptional = infoOf(parameter).presence == Presence::Optional;
    if (isOptional && text.isEmpty()) {
        return {};
    }
    std::vector<double> values = parseValues(text.toStdString(), parameter);
    if (values.front() <= 0 && !isOptional && infoOf(parameter).measure != Measure::Time) {
        throw InputError("", "", "must be more than zero");
    }
    return values;
}

} // namespace shardscape::ui
