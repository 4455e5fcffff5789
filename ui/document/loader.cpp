#include "ui/document/loader.h"

#include "core/base/file.h"
#include "ui/document/sources.h"

#include <QFileInfo>

namespace shardscape::ui {
namespace {

void proceedAtOnce(const std::function<void()>& proceed)
{
    proceed();
}

} // namespace

Loader::Loader(Document& document)
    : confirmNewSystem(proceedAtOnce), confirmNewSession(proceedAtOnce), m_document(document)
{
    connect(&m_job, &Job::failed, this, [this](const QString& message) { finish([&] { Q_EMIT failed(message); }); });
}

void Loader::open(const NetworkSource& source)
{
    enqueue([this, source] {
        return [this, source, before = m_document.study()](const Cancellation& cancellation) {
            return readAnyKind(source, before, cancellation);
        };
    });
}

void Loader::openSession(const QString& path, const std::function<void(OpenSession&)>& amend)
{
    enqueue([this, path, amend] {
        return [this, path, amend](const Cancellation& cancellation) {
            return readAsSession(bytesOfSource(path), path, cancellation, amend);
        };
    });
}

void Loader::openStudy(const NetworkSource& network, const QString& systemPath, const SolverSettings& settings)
{
    const Reading read = [this, network, systemPath, settings](const Cancellation& cancellation) {
        Study study{.network = networkFrom(network), .source = network, .settings = settings};
        study.system =
            std::make_shared<const System>(parseSystem(bytesOfSource(systemPath), nameOfSource(systemPath)).system);
        const std::shared_ptr<OpenSession> open = prepareSession({sessionOf(study), {}}, cancellation);
        open->saved.study.source = network;
        return [this, open] { confirmNewSession([this, open] { m_document.openSession(open); }); };
    };
    enqueue([read] { return Reading(read); });
}

void Loader::changeOptions(const std::function<void(NetworkOptions&)>& change)
{
    enqueue([this, change] {
        const Study& study = m_document.study();
        NetworkSource source = study.source;
        change(source.options);
        return [this, source, before = study](const Cancellation&) {
            const bool needless = !before.network || source == before.source;
            return needless ? Conclusion([] {}) : readAsNetwork(source, before, "change the network");
        };
    });
}

void Loader::addToMix(const QString& path)
{
    enqueue([this, path] {
        return [this, path, before = m_document.study()](const Cancellation&) -> Conclusion {
            if (before.mix.companions.size() == maxCompanions) {
                throw InputError("", "", "A mix may have 32 networks at most.");
            }
            NetworkMix added;
            added.companions.emplace_back().file = path.toStdString();
            return [this, companion = mixFrom(added, before.source.options).companions.front()] {
                Study next = m_document.study();
                next.mix.companions.push_back(companion);
                m_document.edit("add a network", std::move(next));
            };
        };
    });
}

void Loader::enqueue(Request request)
{
    m_queue.push_back(std::move(request));
    if (m_queue.size() == 1) {
        readNext();
        Q_EMIT busyChanged();
    }
}

void Loader::readNext()
{
    m_job.start([this, read = m_queue.front()()](const Job::Context& context) {
        context.deliver([this, conclusion = read({context.stop()})] { finish(conclusion); });
    });
}

void Loader::finish(const Conclusion& conclusion)
{
    conclusion();
    m_queue.pop_front();
    if (isBusy()) {
        readNext();
    }
    Q_EMIT busyChanged();
}

Loader::Conclusion Loader::readAnyKind(const NetworkSource& source, const Study& before,
                                       const Cancellation& cancellation)
{
    const QFileInfo file(source.path);
    const bool namedAsSession = file.suffix().toLower() == "shardscape";
    // Models, which can be huge, are left to their reader.
    const bool isModel = file.suffix().toLower() == "onnx" || std::cmp_greater(file.size(), maxTextFileBytes);
    if (source.stored || (isModel && !namedAsSession)) {
        return readAsNetwork(source, before, "open network");
    }
    const std::string bytes = bytesOfSource(source.path);
    const QString ownPath = isBuiltIn(source.path) ? QString() : file.absoluteFilePath();
    if (namedAsSession || looksLikeSession(bytes)) {
        return readAsSession(bytes, source.path, cancellation,
                             [this, stamp = FileStamp{ownPath, digestOf(bytes)}](OpenSession& open) {
                                 open.file = stamp;
                                 announce(stamp.path);
                             });
    }
    if (looksLikeProfile(bytes)) {
        return [this, ownPath, profile = parseProfile(bytes, nameOfSource(source.path))] {
            m_document.setProfile("open profile", std::make_shared<const Profile>(profile.profile));
            Q_EMIT profileRead(profile, ownPath);
            announce(ownPath);
        };
    }
    if (!looksLikeSystem(bytes)) {
        return readAsNetwork(source, before, "open network");
    }
    return [this, ownPath, system = parseSystem(bytes, nameOfSource(source.path))] {
        confirmNewSystem([this, ownPath, system] {
            m_document.openSystem(system, ownPath);
            announce(ownPath);
        });
    };
}

Loader::Conclusion Loader::readAsSession(const std::string& bytes, const QString& path,
                                         const Cancellation& cancellation,
                                         const std::function<void(OpenSession&)>& amend)
{
    return [this, amend, open = prepareSession(parseSession(bytes, nameOfSource(path)), cancellation)] {
        confirmNewSession([this, amend, open] {
            amend(*open);
            m_document.openSession(open);
        });
    };
}

Loader::Conclusion Loader::readAsNetwork(const NetworkSource& source, const Study& before, const QString& action)
{
    try {
        const std::shared_ptr<const Network> network = networkFrom(source);
        const NetworkMix mix =
            source.options == before.source.options ? before.mix : mixFrom(before.mix, source.options);
        return [this, source, action, network, mix] {
            Study next = m_document.study();
            next.mix = mix;
            next.network = network;
            next.source = source;
            next.profile.reset();
            m_document.edit(action, std::move(next));
            announce(source.stored ? QString() : source.path);
        };
    } catch (const UnboundSizesError& open) {
        return [this, source, open] { Q_EMIT sizesNeeded(source, open); };
    }
}

void Loader::announce(const QString& path)
{
    if (!path.isEmpty() && !isBuiltIn(path)) {
        Q_EMIT opened(path);
    }
}

} // namespace shardscape::ui
