#include "core/base/file.h"
#include "tests/support/errors.h"
#include "tests/support/registry.h"

#include <QTemporaryDir>
#include <QTest>

#include <csignal>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace shardscape {

class FileTest : public QObject {
    Q_OBJECT

private slots:
    void namesWhyAFileCannotBeRead()
    {
        const QTemporaryDir temporary;
        const std::filesystem::path folder = temporary.path().toStdString();
        VERIFY_REFUSED(readFile(folder / "absent"), "absent: cannot be read: no such file");
        VERIFY_REFUSED(readFile(folder), "is a directory");
        writeFile(folder / "large", "");
        std::filesystem::resize_file(folder / "large", maxTextFileBytes + 1);
        VERIFY_REFUSED(readFile(folder / "large"), "limit of 256 MiB");
    }

    void replacesAFileThroughItsLinkWithItsPermissions()
    {
        const QTemporaryDir temporary;
        const std::filesystem::path folder = temporary.path().toStdString();
        constexpr auto secret = std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;
        writeFile(folder / "real", "old");
        std::filesystem::permissions(folder / "real", secret);
        std::filesystem::create_symlink("real", folder / "link");
        writeFile(folder / "link", "new");
        QCOMPARE(readFile(folder / "real"), "new");
        QVERIFY(std::filesystem::is_symlink(folder / "link"));
        QCOMPARE(std::filesystem::status(folder / "real").permissions(), secret);
        VERIFY_REFUSED(writeFile(folder / "absent" / "file", "x"), "cannot be written: no such file");
        VERIFY_REFUSED(writeFile(folder, "x"), "directory");
    }

    void leavesTheOldFileWholeWhenAWriteFails()
    {
        const QTemporaryDir temporary;
        const std::filesystem::path file = temporary.filePath("kept").toStdString();
        writeFile(file, "old");
        // A quota of 1,000 bytes stands in for a full disk.
        rlimit usual{};
        getrlimit(RLIMIT_FSIZE, &usual);
        const rlimit tight{1000, usual.rlim_max};
        std::signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &tight);
        const QString refusal = testing::refusalOf([&] { writeFile(file, std::string(5000, 'x')); });
        setrlimit(RLIMIT_FSIZE, &usual);
        VERIFY_CONTAINS(refusal, "cannot be written");
        QCOMPARE(readFile(file), "old");
        QCOMPARE(std::distance(std::filesystem::directory_iterator(file.parent_path()), {}), 1);
    }

    void leavesTheOldFileWholeWhenKilledInMidWrite()
    {
        const QTemporaryDir temporary;
        const std::filesystem::path file = temporary.filePath("kept").toStdString();
        writeFile(file, "old");
        const pid_t child = fork();
        if (child == 0) {
            // Passing the quota raises a signal, on which the child kills itself with 1,000 bytes written.
            const rlimit tight{1000, 1000};
            std::signal(SIGXFSZ, [](int) { raise(SIGKILL); });
            setrlimit(RLIMIT_FSIZE, &tight);
            writeFile(file, std::string(5000, 'x'));
            _exit(0);
        }
        int status = 0;
        QCOMPARE(waitpid(child, &status, 0), child);
        QVERIFY(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        QCOMPARE(readFile(file), "old");
    }

    void leavesTheOldFileWholeInAReadOnlyFolder()
    {
        using std::filesystem::perms;
        const QTemporaryDir temporary;
        const std::filesystem::path file = temporary.filePath("kept").toStdString();
        writeFile(file, "old");
        std::filesystem::permissions(file, static_cast<perms>(0666));
        std::filesystem::permissions(file.parent_path(), static_cast<perms>(0555));
        // No folder is read-only to root, who therefore writes as another user.
        const uid_t user = getuid();
        const uid_t writer = user == 0 ? 65534 : user;
        if (setresuid(writer, writer, user) != 0) {
            QSKIP("root cannot act as another user here");
        }
        const QString refusal = testing::refusalOf([&] { writeFile(file, "new"); });
        QCOMPARE(setresuid(user, user, user), 0);
        std::filesystem::permissions(file.parent_path(), perms::owner_all);
        VERIFY_CONTAINS(refusal, "kept: cannot be written: permission denied");
        QCOMPARE(readFile(file), "old");
    }
};

SHARDSCAPE_TEST(FileTest)

} // namespace shardscape

#include "file_test.moc"
