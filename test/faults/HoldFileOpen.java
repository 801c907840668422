import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Usage: NAME_NODE_URI PATH MILLISECONDS. Writes two lines with a pause between them, with Hadoop's default settings. */
void main(String[] args) throws Exception {
  var configuration = new Configuration(false);
  configuration.addResource("core-default.xml");
  try (var output = FileSystem.get(URI.create(args[0]), configuration).create(new Path(args[1]))) {
    output.writeBytes("first\n");
    output.hflush();
    Thread.sleep(Long.parseLong(args[2]));
    output.writeBytes("second\n");
  }
}
