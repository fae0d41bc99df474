import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.util.Properties;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** Streams a content package, and prints its number of files and its properties. */
public class ReadPackage {
    public static void main(String[] args) throws Exception {
        Properties properties = new Properties();
        int files = 0;
        try (ZipInputStream zip = new ZipInputStream(new FileInputStream(args[0]))) {
            for (ZipEntry entry; (entry = zip.getNextEntry()) != null; files++) {
                byte[] data = zip.readAllBytes();
                if (entry.getName().equals("META-INF/vault/properties.xml")) {
                    properties.loadFromXML(new ByteArrayInputStream(data));
                }
            }
        }
        System.out.println(files + " files, " + new TreeMap<>(properties));
    }
}
